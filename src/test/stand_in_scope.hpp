#pragma once

#include <galpi/support/stand_ins.hpp>

#include "virtual_loop.hpp"

namespace galpi::detail {

/// While it lives, the calling thread's standard dispatchers are views of `loop` if `is_wanted`,
/// and otherwise the real ones.
class StandInScope {
 public:
  StandInScope(VirtualLoop& loop, bool is_wanted);
  StandInScope(const StandInScope&) = delete;
  StandInScope& operator=(const StandInScope&) = delete;
  ~StandInScope() { stand_ins() = outer_; }

 private:
  Dispatcher cpu_;
  Dispatcher io_;
  Dispatcher main_;
  StandIns own_{cpu_, io_, main_};
  const StandIns* outer_;
};

}  // namespace galpi::detail

#pragma once

#include <galpi/core/standard_dispatchers.hpp>

#include "virtual_loop.hpp"

namespace galpi::detail {

/// While it lives, the calling thread's standard dispatchers are views of `loop` if `is_wanted`,
/// and otherwise the runtime's.
class VirtualDispatchers final : public StandardDispatchers {
 public:
  VirtualDispatchers(VirtualLoop& loop, bool is_wanted);
  ~VirtualDispatchers() { exchange_current(outer_); }

  Dispatcher cpu() override { return cpu_; }
  Dispatcher io() override { return io_; }
  Dispatcher main() override { return main_; }

 private:
  Dispatcher cpu_;
  Dispatcher io_;
  Dispatcher main_;
  StandardDispatchers* outer_;
};

}  // namespace galpi::detail

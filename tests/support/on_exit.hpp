#pragma once

#include <utility>

namespace galpi::testing_support {

/// Calls a function when it goes out of scope, as when its frame is unwound.
template <class F>
class OnExit {
 public:
  explicit OnExit(F action) : action_(std::move(action)) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit() { action_(); }

 private:
  F action_;
};

}  // namespace galpi::testing_support

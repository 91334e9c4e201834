#pragma once

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "support/on_exit.hpp"

namespace galpi::testing_support {

/// What happened, in order. Any thread may add to it.
class EventLog {
 public:
  void add(std::string event) {
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
  }

  /// A guard that adds `event` when it is destroyed.
  [[nodiscard]] auto on_exit(const char* event) {
    return OnExit([this, event] { add(event); });
  }

  [[nodiscard]] std::vector<std::string> events() const {
    const std::lock_guard lock(mutex_);
    return events_;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> events_;
};

}  // namespace galpi::testing_support

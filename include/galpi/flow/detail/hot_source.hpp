#pragma once

#include <utility>

#include <galpi/flow/flow.hpp>

namespace galpi::detail {

/// What state flows and shared flows have in common.
template <class T>
class HotSource : public FlowOf<T> {
 public:
  HotSource() = default;

  // Moving copies, so that a handle that has been moved from is as good as before.
  HotSource(const HotSource&) = default;
  HotSource& operator=(const HotSource&) = default;

  /// Each subscriber is to collect `greeting` first, after those that were added before.
  friend void add_greeting(HotSource& hot, Flow<T> greeting) {
    if (hot.has_greeting()) {
      greeting = flow<T>([earlier = hot.greeting_, greeting](FlowCollector<T>& out) -> Task<> {
        co_await out.emit_all(earlier);
        co_await out.emit_all(greeting);
      });
    }
    hot.greeting_ = std::move(greeting);
  }

 protected:
  [[nodiscard]] bool has_greeting() const noexcept { return greeting_.has_source(); }

  template <class S>
  Task<> greet(S& sink) const {
    return greeting_.feed(SinkRef<S>{sink});
  }

 private:
  Flow<T> greeting_;
};

}  // namespace galpi::detail

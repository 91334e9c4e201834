#pragma once

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/task.hpp>
#include <galpi/job/body.hpp>
#include <galpi/platform/compiler.hpp>

// How elements travel. A flow has `Task<> feed(Sink sink) const`, which runs it once. A sink has
// `Task<> push(T&& element)`, which does all that it can at once. It gives an empty task if that
// was everything; otherwise the task owns the element, and must be awaited before the next push.
//
// An operator wraps the sink that it is given, and passes it upstream by value. So a chain of plain
// callables becomes one object in the source's frame, which the compiler inlines into its loop.
//
// GCC 12 corrupts an aggregate that is made inside a co_await expression, so a sink that is made
// there holds only references and numbers.

namespace galpi::detail {

template <class F, class... Args>
concept SuspendsOn = Suspending<std::invoke_result_t<F&, Args...>>;

/// F can be called with Args, and what it gives, perhaps after suspending, converts to R.
template <class F, class R, class... Args>
concept Gives = std::invocable<F&, Args...> && std::is_constructible_v<R, CallResult<F, Args...>>;

/// F can be called with Args, and gives something.
template <class F, class... Args>
concept GivesValue = std::invocable<F&, Args...> && !std::is_void_v<CallResult<F, Args...>>;

template <class F, class... Args>
using ValueFrom = std::remove_cvref_t<CallResult<F, Args...>>;

/// Each place that discards what `F(Args...)` gives names them here.
template <class F, class... Args>
constexpr void check_action() {
  refuse_discarded_work<CallResult<F, Args...>>();
}

/// invoke_as_task(), for a callable whose value is discarded.
template <class F, class... Args>
auto invoke_action(F& action, Args&&... args) {
  check_action<F, Args...>();
  return invoke_as_task(action, std::forward<Args>(args)...);
}

template <class S>
struct SinkRef {
  template <class T>
  Task<> push(T&& element) const {
    return sink.push(std::forward<T>(element));
  }

  S& sink;
};

template <class T, class S>
struct WatchedSink;

template <class T>
class AnySink;

/// What emit_all() feeds: another collector's sink and flag.
template <class T>
using CollectorSink = WatchedSink<T, AnySink<T>>;

template <class T>
class AnySink {
 public:
  virtual Task<> push(T&& element) = 0;

  /// Null unless this is no more than such a sink.
  [[nodiscard]] virtual const CollectorSink<T>* as_collector_sink() const noexcept = 0;

 protected:
  ~AnySink() = default;
};

/// Puts a sink behind one virtual call.
template <class T, class S>
class ErasedSink final : public AnySink<T> {
 public:
  explicit ErasedSink(S&& sink) : sink_(std::move(sink)) {}

  Task<> push(T&& element) override { return sink_.push(std::move(element)); }
  AnySink<T>& erased() noexcept { return *this; }

 private:
  [[nodiscard]] const CollectorSink<T>* as_collector_sink() const noexcept override {
    if constexpr (std::is_same_v<S, CollectorSink<T>>) {
      return &sink_;
    } else {
      return nullptr;
    }
  }

  S sink_;
};

/// One that is already behind such a call gets no second.
template <class T>
class ErasedSink<T, SinkRef<AnySink<T>>> {
 public:
  explicit ErasedSink(SinkRef<AnySink<T>> ref) noexcept : sink_(ref.sink) {}

  Task<> push(T&& element) { return sink_.push(std::move(element)); }
  AnySink<T>& erased() noexcept { return sink_; }

 private:
  AnySink<T>& sink_;
};

/// Ends a chain in a callable.
template <class T, class F>
struct CallSink {
  Task<> push(T&& element) const {
    check_action<F, T>();
    if constexpr (SuspendsOn<F, T>) {
      return call(std::move(element));
    } else {
      static_cast<void>(std::invoke(action, std::move(element)));
      return {};
    }
  }
  Task<> call(T element) const { co_await std::invoke(action, std::move(element)); }

  F& action;
};

/// Awaits `rest`, and clears `flag` if that succeeds.
GALPI_API Task<> clear_after(Task<> rest, bool& flag);

/// Keeps `is_inside` set while an element is downstream, and for good if it never comes back.
template <class T, class S>
struct WatchedSink {
  Task<> push(T&& element) const {
    is_inside = true;
    if (Task<> rest = down.push(std::move(element)); rest.valid())
      return clear_after(std::move(rest), is_inside);
    is_inside = false;
    return {};
  }

  S& down;
  bool& is_inside;
};

/// Awaits `before` unless it is empty, sets `stopped`, and unwinds the upstream.
GALPI_API Task<> stop_upstream(bool& stopped, Task<> before = {});

/// Awaits `upstream`, and carries on if stop_upstream() has unwound it.
GALPI_API Task<> until_stopped(Task<> upstream, const bool& stopped);

}  // namespace galpi::detail

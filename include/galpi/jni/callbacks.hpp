#pragma once

#include <jni.h>

#include <array>
#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/core/task.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/jni/convert.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/platform/compiler.hpp>

// What C++ calls and awaits in Java: functions, futures and publishers.

namespace galpi {

namespace detail {

/// A CompletableFuture that is cancelled if it is dropped before it has been awaited.
class GALPI_API OwnedFuture {
 public:
  explicit OwnedFuture(JavaObject future) noexcept : future_(std::move(future)) {}
  OwnedFuture(OwnedFuture&&) noexcept = default;
  ~OwnedFuture();

  [[nodiscard]] JavaObject take() noexcept { return std::move(future_); }

 private:
  JavaObject future_;
};

GALPI_API Task<JavaObject> await_future(OwnedFuture future);

template <class T>
Task<T> await_future_of(OwnedFuture future) {
  Task<JavaObject> waiting = await_future(std::move(future));
  const JavaObject value = co_await waiting;
  if constexpr (!std::is_void_v<T>) {
    co_return with_jni([&](JNIEnv* env) { return from_java<T>(env, value.get()); });
  }
}

/// In the order of the cases of Bridge.apply.
inline constexpr std::array functional_interfaces{
    "java/lang/Runnable",          "java/util/function/Consumer", "java/util/function/BiConsumer",
    "java/util/function/Supplier", "java/util/function/Function", "java/util/function/BiFunction"};

GALPI_API jobject apply_function(JNIEnv* env, std::size_t shape, jobject function,
                                 jobject first = nullptr, jobject second = nullptr);

template <class R, class... Args>
inline constexpr std::size_t shape_of = (std::is_void_v<R> ? 0 : 3) + sizeof...(Args);

template <class R, class... Args>
R call_function(const JavaObject& function, Args... args) {
  return with_jni([&](JNIEnv* env) {
    [[maybe_unused]] jobject result =
        apply_function(env, shape_of<R, Args...>, function.get(), to_java(env, std::move(args))...);
    if constexpr (!std::is_void_v<R>) return from_java<R>(env, result);
  });
}

template <class T, class... Args>
Task<T> call_when_awaited(JavaObject function, Args... args) {
  Task<T> started = call_function<Task<T>>(function, std::move(args)...);
  co_return co_await started;
}

// A galpi.Inbox subscribes to a publisher, and hands its elements over in batches.
GALPI_API JavaObject open_inbox(const JavaObject& publisher);
GALPI_API OwnedFuture next_batch(const JavaObject& inbox);
GALPI_API Task<> close_inbox(JavaObject inbox);

template <class T>
Task<> emit_batches(const JavaObject& inbox, FlowCollector<T>& out) {
  for (;;) {
    Task<std::vector<T>> next = await_future_of<std::vector<T>>(next_batch(inbox));
    std::vector<T> batch = co_await next;
    if (batch.empty()) co_return;
    for (auto&& element : batch) co_await out.emit(std::move(element));
  }
}

template <class T>
Task<> collect_publisher(const JavaObject& publisher, FlowCollector<T>& out) {
  const JavaObject inbox = open_inbox(publisher);
  Task<> collection = try_finally(emit_batches(inbox, out), close_inbox(inbox));
  co_await collection;
}

}  // namespace detail

/// A CompletableFuture, as a task that awaits it.
///
/// Cancellation: cancels the future, and waits until that has completed. So a Kotlin coroutine
///   behind it has run its `finally` blocks. Dropping the task unawaited also cancels the future.
/// Throws: the future's exception, or Abandoned if somebody else cancelled it.
template <class T>
struct JavaConverter<Task<T>> {
  static constexpr const char* java_class = "java/util/concurrent/CompletableFuture";

  static Task<T> from_java(JNIEnv* env, jobject future) {
    return detail::await_future_of<T>(detail::OwnedFuture(JavaObject(env, future)));
  }
};

/// A Supplier, Function or BiFunction; without a result, a Runnable, Consumer or BiConsumer. One
/// that gives a Task is called only when that is awaited.
///
/// Threading: callable from any thread or fiber. Java runs on that thread.
template <class R, class... Args>
struct JavaConverter<std::function<R(Args...)>> {
  static_assert(sizeof...(Args) <= 2,
                "galpi: Java's functions take at most two arguments. Pass more as one object.");
  static constexpr const char* java_class =
      detail::functional_interfaces[detail::shape_of<R, Args...>];

  static std::function<R(Args...)> from_java(JNIEnv* env, jobject object) {
    return [function = JavaObject(env, object)](Args... args) {
      if constexpr (Suspending<R>) {
        return detail::call_when_awaited<AwaitResult<R>>(function, std::forward<Args>(args)...);
      } else {
        return detail::call_function<R>(function, std::forward<Args>(args)...);
      }
    };
  }
};

/// A Flow.Publisher, as a cold flow. Each collection subscribes, and keeps at most 256 elements
/// requested beyond those that it has emitted.
///
/// Cancellation: cancels the subscription, and waits for a Kotlin flow behind it to end.
/// Throws: the publisher's error, even if the collector stops before it has come to that.
template <class T>
struct JavaConverter<Flow<T>> {
  static constexpr const char* java_class = "java/util/concurrent/Flow$Publisher";

  static Flow<T> from_java(JNIEnv* env, jobject object) {
    detail::require_flow_element<T>();
    return flow<T>([publisher = JavaObject(env, object)](FlowCollector<T>& out) {
      return detail::collect_publisher(publisher, out);
    });
  }
};

}  // namespace galpi

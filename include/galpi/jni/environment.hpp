#pragma once

#include <jni.h>

#include <concepts>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {

/// Refers to a callable `(JNIEnv*)`.
class JniBlock {
 public:
  template <std::invocable<JNIEnv*> F>
  JniBlock(const F& block) noexcept
      : block_(&block),
        call_([](const void* erased, JNIEnv* env) { (*static_cast<const F*>(erased))(env); }) {}

  void operator()(JNIEnv* env) const { call_(block_, env); }

 private:
  const void* block_;
  void (*call_)(const void*, JNIEnv*);
};

GALPI_API void run_with_jni(JniBlock block);

/// For callers that cannot take an error: it is reported. Once the JVM has gone, this does nothing.
GALPI_API void try_with_jni(JniBlock block) noexcept;

/// Frees the local references that are made while it lives.
class GALPI_API LocalFrame {
 public:
  explicit LocalFrame(JNIEnv* env);
  LocalFrame(const LocalFrame&) = delete;
  LocalFrame& operator=(const LocalFrame&) = delete;
  ~LocalFrame() {
    if (env_) env_->PopLocalFrame(nullptr);
  }

  /// Ends the frame, and gives `result` as a reference of the enclosing one.
  jobject leave_with(jobject result) noexcept {
    return std::exchange(env_, nullptr)->PopLocalFrame(result);
  }

 private:
  JNIEnv* env_;
};

}  // namespace detail

/// Calls `block(JNIEnv*)` where Java may be called, and gives its result. That is on the thread's
/// own stack, also from a fiber, since the JVM cannot run on another. A native thread is attached
/// as a daemon until it ends.
///
/// Threading: callable from any thread.
/// Lifetime: the JNIEnv and local references are valid only inside `block`. Keep a JavaObject.
/// Throws: what `block` throws or leaves pending; Misuse before bind_natives; Abandoned once the
///   JVM has exited.
template <std::invocable<JNIEnv*> F>
auto with_jni(F&& block) {
  using R = std::remove_cvref_t<std::invoke_result_t<F&, JNIEnv*>>;
  if constexpr (std::is_void_v<R>) {
    detail::run_with_jni([&](JNIEnv* env) { block(env); });
  } else {
    std::optional<R> result;
    detail::run_with_jni([&](JNIEnv* env) { result.emplace(block(env)); });
    return R(std::move(*result));
  }
}

/// Clears the pending Java exception, if there is one, and throws it. Call it after each JNI call
/// that can raise one.
///
/// Throws: JavaException, or the original of an exception that began in C++.
GALPI_API void check_java_exception(JNIEnv* env);

/// Finds a class such as "com/example/Point" through the loader of the class that was first given
/// to bind_natives. FindClass would not see it from a native thread.
///
/// Threading: callable from any thread.
/// Lifetime: the reference is global, and is kept for ever.
/// Throws: JavaException if there is no such class.
[[nodiscard]] GALPI_API jclass find_java_class(JNIEnv* env, std::string_view name);

}  // namespace galpi

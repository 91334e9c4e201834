#pragma once

#include <jni.h>

#include <concepts>
#include <initializer_list>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/flow/state_flow.hpp>
#include <galpi/jni/callbacks.hpp>
#include <galpi/jni/detail/call.hpp>
#include <galpi/jni/detail/signature.hpp>
#include <galpi/jni/detail/stream.hpp>
#include <galpi/jni/handles.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {

struct NativeMethod {
  const char* name;
  std::string (*signature)();
  void* entry;
};

template <class... Params>
struct ArgumentsFor {
  static_assert((... && std::is_constructible_v<Params, std::remove_cvref_t<Params>>),
                "galpi: a native method takes its parameters by value or by const reference");

  // Braces convert from left to right.
  static auto convert([[maybe_unused]] JNIEnv* env, JniType<Params>... args) {
    return std::tuple<std::remove_cvref_t<Params>...>{
        from_jni<std::remove_cvref_t<Params>>(env, args)...};
  }
};

template <auto Function, class R, class... Params>
struct Binding {
  static_assert(!Suspending<R> && !HasAwaitProtocol<R>,
                "galpi: a native method that suspends must return a Task. Declare that as its "
                "result, and co_await this inside.");

  static std::string signature() { return '(' + descriptors<Params...>() + ')' + descriptors<R>(); }

  static JniType<R> enter(JNIEnv* env, jobject /*receiver*/, JniType<Params>... args) noexcept {
    return at_java_boundary(env, [&] {
      auto arguments = ArgumentsFor<Params...>::convert(env, args...);
      if constexpr (std::is_void_v<R>) {
        std::apply(Function, std::move(arguments));
      } else {
        return to_jni(env, std::apply(Function, std::move(arguments)));
      }
    });
  }
};

template <auto Function, class T, class... Params>
struct Binding<Function, Task<T>, Params...> {
  static std::string signature() { return '(' + descriptors<Params...>() + "Lgalpi/NativeCall;)V"; }

  static void enter(JNIEnv* env, jobject /*receiver*/, JniType<Params>... args,
                    jobject call) noexcept {
    at_java_boundary(env, [&] {
      CallPeer::require_unused(env, call);
      auto arguments = ArgumentsFor<Params...>::convert(env, args...);
      const auto peer = make_peer<TaskPeer<T>>();
      peer->start(env, call, peer->template run<Function>(std::move(arguments)));
    });
  }
};

template <class T>
void as_state(const StateFlow<T>& source);

template <auto Function, AnyFlow F, class... Params>
struct Binding<Function, F, Params...> {
  using T = FlowElement<F>;

  static std::string signature() {
    return '(' + descriptors<Params...>() + "Lgalpi/NativeStream;)V";
  }

  static void enter(JNIEnv* env, jobject /*receiver*/, JniType<Params>... args,
                    jobject stream) noexcept {
    at_java_boundary(env, [&] {
      require_flow_element<T>();
      CallPeer::require_unused(env, stream);
      auto arguments = ArgumentsFor<Params...>::convert(env, args...);
      // A buffer would fill with the stale values that a state flow is there to skip.
      constexpr bool is_state = requires(F source) { as_state(source); };
      const auto peer = make_peer<FlowPeer<T>>(is_state ? 1 : StreamPeer::capacity_of(env, stream));
      peer->start(env, stream, peer->template run<Function>(std::move(arguments)));
    });
  }
};

template <auto Function, class R, class... Params>
Binding<Function, R, Params...> binding_for(R (*function)(Params...));

}  // namespace detail

/// The function `Function` as the native method `name`, static or not, for bind_natives. The
/// parameters and the result convert by JavaConverter, and exceptions cross too.
///
/// If it gives a Task, the Java method is void, with a galpi.NativeCall as a further, last
/// parameter. If it gives a flow, that is a galpi.NativeStream. Such a function is called in a new
/// job on dispatchers::cpu(), which owns the arguments.
template <auto Function>
[[nodiscard]] auto native_method(const char* name) noexcept {
  using Bound = decltype(detail::binding_for<Function>(Function));
  return detail::NativeMethod{name, &Bound::signature, reinterpret_cast<void*>(&Bound::enter)};
}

/// Connects galpi to the JVM, and implements native methods of a class such as "com/example/Files".
/// Call it in JNI_OnLoad, once for each class, and return what the last call gives.
///
/// If a class or a method is not found, this and later calls give JNI_ERR, and System.loadLibrary
/// throws the error that names it.
GALPI_API jint bind_natives(JavaVM* vm, const char* java_class,
                            std::initializer_list<detail::NativeMethod> methods) noexcept;

}  // namespace galpi

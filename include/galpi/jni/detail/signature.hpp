#pragma once

#include <jni.h>

#include <string>
#include <type_traits>
#include <utility>

#include <galpi/jni/convert.hpp>
#include <galpi/platform/compiler.hpp>

// Parameters and results of methods, where a primitive needs no box.

namespace galpi::detail {

template <class T>
struct JniTypeOf {
  using Type = std::conditional_t<std::is_void_v<T>, void, jobject>;
};
template <JavaPrimitive T>
struct JniTypeOf<T> {
  using Type = typename Primitive<T>::Jni;
};

template <class T>
using JniType = typename JniTypeOf<std::remove_cvref_t<T>>::Type;

GALPI_API std::string class_descriptor(const char* java_class);

template <class T>
std::string descriptor() {
  if constexpr (std::is_void_v<T>) {
    return "V";
  } else if constexpr (JavaPrimitive<T>) {
    return {Primitive<T>::code};
  } else {
    return class_descriptor(JavaConverter<T>::java_class);
  }
}

template <class... Types>
std::string descriptors() {
  return (std::string() + ... + descriptor<std::remove_cvref_t<Types>>());
}

template <class T>
T from_jni(JNIEnv* env, JniType<T> value) {
  if constexpr (JavaPrimitive<T>) {
    return static_cast<T>(value);
  } else {
    const LocalFrame frame(env);
    return from_java<T>(env, value);
  }
}

template <class T>
JniType<T> to_jni(JNIEnv* env, T&& value) {
  if constexpr (JavaPrimitive<std::remove_cvref_t<T>>) {
    return static_cast<JniType<T>>(value);
  } else {
    LocalFrame frame(env);
    return frame.leave_with(to_java(env, std::forward<T>(value)));
  }
}

}  // namespace galpi::detail

#pragma once

#include <jni.h>

#include <exception>
#include <type_traits>

#include <galpi/jni/environment.hpp>

namespace galpi::detail {

/// What is looked up once, in JNI_OnLoad. It is never freed, which keeps the library loaded.
struct Jvm {
  JavaVM* vm;
  jobject loader;
  jclass bridge;
  jclass object;
  jclass throwable;
  jclass native_exception;
  jfieldID handle_peer;
  // These two serve while an exception is being converted, when a look-up could fail again.
  jmethodID describe;
  jmethodID peer_of_error;
};

/// Throws: Misuse before bind_natives.
const Jvm& jvm();

/// The first call decides. Returns false, with a Java exception pending, if it fails.
bool connect_jvm(JavaVM* vm, JNIEnv* env, jclass user_class);

/// Registers the native methods of galpi.Handle. Returns false, with a Java exception pending, if
/// it fails.
bool register_handle_natives(JNIEnv* env);

/// A static method of galpi.Bridge. Calling it throws what Java raises.
template <class R>
class BridgeMethod {
 public:
  BridgeMethod(JNIEnv* env, const char* name, const char* signature)
      : type_(jvm().bridge), method_(env->GetStaticMethodID(type_, name, signature)) {
    check_java_exception(env);
  }

  R operator()(JNIEnv* env, auto... args) const {
    if constexpr (std::is_void_v<R>) {
      env->CallStaticVoidMethod(type_, method_, args...);
      check_java_exception(env);
    } else if constexpr (std::is_same_v<R, jlong>) {
      const jlong result = env->CallStaticLongMethod(type_, method_, args...);
      check_java_exception(env);
      return result;
    } else {
      jobject result = env->CallStaticObjectMethod(type_, method_, args...);
      check_java_exception(env);
      return static_cast<R>(result);
    }
  }

 private:
  jclass type_;
  jmethodID method_;
};

/// Throws a new Java exception of a class in java.lang, as a JavaException.
[[noreturn]] void throw_java(JNIEnv* env, const char* java_class, const char* message);

/// A JavaException, or the original of an exception that began in C++.
std::exception_ptr from_java_error(JNIEnv* env, jobject throwable);

/// A global reference. Throws: std::bad_alloc.
jobject new_global(JNIEnv* env, jobject object);

/// From any thread or fiber. It leaves a pending Java exception alone.
void delete_global(jobject global) noexcept;

}  // namespace galpi::detail

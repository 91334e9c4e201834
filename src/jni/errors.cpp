// Exceptions, in both directions.

#include <cstdlib>
#include <memory>
#include <string>
#include <typeinfo>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/jni/detail/peer.hpp>
#include <galpi/jni/detail/values.hpp>
#include <galpi/jni/java_object.hpp>
#include <galpi/platform/exceptions.hpp>

#include "bridge.hpp"

namespace galpi {
namespace detail {
namespace {

// Of causes and suppressed errors. It bounds the recursion.
constexpr int deepest_converted = 64;

class ErrorPeer final : public Peer {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing): it only keeps the pointer
  explicit ErrorPeer(std::exception_ptr error) noexcept : error_(std::move(error)) {}

  [[nodiscard]] const std::exception_ptr& error() const noexcept { return error_; }

 private:
  std::exception_ptr error_;
};

// It never raises a Java exception: the JVM may be out of stack or memory.
std::string describe_throwable(JNIEnv* env, jobject throwable) {
  if (!throwable || !env->IsInstanceOf(throwable, jvm().throwable)) {
    throw Misuse("a JavaException needs a Throwable");
  }
  const LocalFrame frame(env);
  jobject utf8 = env->CallStaticObjectMethod(jvm().bridge, jvm().describe, throwable);
  if (env->ExceptionCheck()) {
    env->ExceptionClear();
    return "a Java exception whose toString() failed";
  }
  std::string text(env->GetArrayLength(static_cast<jarray>(utf8)), '\0');
  read_byte_array(env, utf8, std::as_writable_bytes(std::span(text)));
  return text;
}

std::exception_ptr nested_in(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::nested_exception& outer) {
    return outer.nested_ptr();
  } catch (...) {
    return nullptr;
  }
}

jobject convert_error(JNIEnv* env, const std::exception_ptr& error, int depth);

jobject convert_alone(JNIEnv* env, const std::exception_ptr& error, int depth) {
  static const BridgeMethod<jobject> cancelled(env, "cancelled", "()Ljava/lang/Throwable;");
  static const BridgeMethod<jobject> native_error(
      env, "nativeError",
      "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/Throwable;)Ljava/lang/Throwable;");
  std::string type;
  std::string message;
  try {
    std::rethrow_exception(error);
  } catch (const JavaException& from_java) {
    return env->NewLocalRef(from_java.throwable().get());
  } catch (const Cancelled&) {
    return cancelled(env);
  } catch (const std::exception& known) {
    type = name_of_current_exception();
    message = known.what();
  } catch (...) {
    type = name_of_current_exception();
    message = "a C++ exception of type " + type;
  }
  jobject cause = convert_error(env, nested_in(error), depth + 1);
  jobject throwable = native_error(env, new_string(env, type), new_string(env, message), cause);
  give_to_owner(env, throwable, *make_peer<ErrorPeer>(error));
  return throwable;
}

jobject convert_error(JNIEnv* env, const std::exception_ptr& error, int depth) {
  if (!error || depth > deepest_converted) return nullptr;
  static const BridgeMethod<void> suppress(env, "suppress",
                                           "(Ljava/lang/Throwable;Ljava/lang/Throwable;)V");
  LocalFrame frame(env);
  jobject throwable = convert_alone(env, error, depth);
  for (const std::exception_ptr& other : suppressed_errors(error)) {
    const LocalFrame other_frame(env);
    suppress(env, throwable, convert_error(env, other, depth + 1));
  }
  return frame.leave_with(throwable);
}

}  // namespace

jthrowable to_java_error(JNIEnv* env, const std::exception_ptr& error) noexcept {
  try {
    check_java_exception(env);  // What a converter left pending came first.
    return static_cast<jthrowable>(convert_error(env, error, 0));
  } catch (const JavaException& failure) {
    return static_cast<jthrowable>(env->NewLocalRef(failure.throwable().get()));
  } catch (...) {
    if (jclass type = env->FindClass("java/lang/OutOfMemoryError")) {
      env->ThrowNew(type, "no memory to convert a C++ exception");
    }
    jthrowable thrown = env->ExceptionOccurred();
    env->ExceptionClear();
    return thrown;
  }
}

std::exception_ptr from_java_error(JNIEnv* env, jobject throwable) {
  if (env->IsInstanceOf(throwable, jvm().native_exception)) {
    const jlong address = env->CallStaticLongMethod(jvm().bridge, jvm().peer_of_error, throwable);
    if (env->ExceptionCheck()) {
      env->ExceptionClear();
    } else if (address != 0) {
      const auto peer = Ref<Peer>::adopt(reinterpret_cast<Peer*>(address));
      return static_cast<const ErrorPeer&>(*peer).error();
    }
  }
  return std::make_exception_ptr(JavaException(env, throwable));
}

void throw_java(JNIEnv* env, const char* java_class, const char* message) {
  const LocalFrame frame(env);
  if (jclass type = env->FindClass(java_class)) env->ThrowNew(type, message);
  check_java_exception(env);
  throw Misuse(message);
}

}  // namespace detail

void check_java_exception(JNIEnv* env) {
  if (!env->ExceptionCheck()) return;
  const detail::LocalFrame frame(env);
  jthrowable thrown = env->ExceptionOccurred();
  env->ExceptionClear();
  std::rethrow_exception(detail::from_java_error(env, thrown));
}

JavaException::JavaException(JNIEnv* env, jobject throwable)
    : std::runtime_error(detail::describe_throwable(env, throwable)), throwable_(env, throwable) {}

std::exception_ptr JavaException::cause() const {
  return with_jni([this](JNIEnv* env) {
    static const detail::BridgeMethod<jobject> cause_of(
        env, "causeOf", "(Ljava/lang/Throwable;)Ljava/lang/Throwable;");
    jobject cause = cause_of(env, throwable_.get());
    return cause ? detail::from_java_error(env, cause) : nullptr;
  });
}

}  // namespace galpi

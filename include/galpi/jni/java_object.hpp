#pragma once

#include <jni.h>

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <galpi/platform/compiler.hpp>

namespace galpi {

/// A reference to a Java object, or null. Copies share one global reference.
///
/// Threading: it may be used, copied and destroyed on any thread or fiber.
class GALPI_API JavaObject {
 public:
  JavaObject() = default;
  JavaObject(JNIEnv* env, jobject object);

  [[nodiscard]] jobject get() const noexcept { return reference_.get(); }
  explicit operator bool() const noexcept { return reference_ != nullptr; }

 private:
  std::shared_ptr<std::remove_pointer_t<jobject>> reference_;
};

/// A Java exception on its way through C++. what() is its toString(). If it returns to Java, it is
/// the same Throwable again.
class GALPI_EXCEPTION JavaException : public std::runtime_error {
 public:
  /// Throws: Misuse if `throwable` is not a Throwable.
  JavaException(JNIEnv* env, jobject throwable);

  [[nodiscard]] const JavaObject& throwable() const noexcept { return throwable_; }

  /// Its getCause(), or null.
  [[nodiscard]] std::exception_ptr cause() const;

 private:
  JavaObject throwable_;
};

}  // namespace galpi

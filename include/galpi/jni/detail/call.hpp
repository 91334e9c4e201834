#pragma once

#include <jni.h>

#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <galpi/core/task.hpp>
#include <galpi/jni/convert.hpp>
#include <galpi/jni/detail/peer.hpp>
#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// A result, as Bridge.finish takes it: a primitive's code and bits, 'L' and an object, or 'V'.
struct Parcel {
  char code = 'L';
  jlong bits = 0;
  jobject object = nullptr;
};

/// The job behind a galpi.NativeCall. It tells Java exactly once, after the job has completed, and
/// so after the destructors of its frames and arguments. Java then closes the handle.
class GALPI_API CallPeer : public Peer, private JobListener {
 public:
  /// Throws: Java's exception if `call` is null, or has been used.
  static void require_unused(JNIEnv* env, jobject call);

  void start(JNIEnv* env, jobject call, Task<> body);

  jobject receive(JNIEnv* env, Request request, jobject argument) override;

 protected:
  /// Gives what Java is to get, and destroys the native original.
  virtual Parcel take_result(JNIEnv* env, bool succeeded) = 0;

  /// Valid while the job runs.
  [[nodiscard]] jobject java_call() const noexcept { return call_; }

 private:
  void on_job_event(HeldLock& lock) noexcept override;
  void finish(JNIEnv* env);

  Job job_;
  jobject call_ = nullptr;
};

template <class T>
class TaskPeer final : public CallPeer {
 public:
  /// The frame owns `arguments`, so that `Function` may take them by reference.
  template <auto Function, class Arguments>
  Task<> run(Arguments arguments) {
    Task<T> task = std::apply(Function, std::move(arguments));
    if constexpr (std::is_void_v<T>) {
      co_await task;
    } else {
      value_.emplace(co_await task);
    }
  }

 private:
  using Value = std::conditional_t<std::is_void_v<T>, std::monostate, std::remove_cvref_t<T>>;

  Parcel take_result([[maybe_unused]] JNIEnv* env, [[maybe_unused]] bool succeeded) override {
    if constexpr (std::is_void_v<T>) {
      return {.code = 'V'};
    } else {
      std::optional<Value> value = std::move(value_);
      value_.reset();
      if (!succeeded) return {};
      if constexpr (JavaPrimitive<Value>) {
        return {.code = Primitive<Value>::code, .bits = to_bits(*value)};
      } else {
        return {.object = to_java(env, std::move(*value))};
      }
    }
  }

  std::optional<Value> value_;
};

}  // namespace galpi::detail

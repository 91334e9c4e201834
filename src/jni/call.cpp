// Jobs that Java starts.

#include <galpi/jni/detail/call.hpp>

#include <galpi/core/errors.hpp>
#include <galpi/jni/detail/stream.hpp>
#include <galpi/job/owned_scope.hpp>

#include "bridge.hpp"

namespace galpi::detail {
namespace {

// It is never destroyed: the JVM must be able to exit with calls in flight.
Scope& scope_of_calls() {
  static CoroutineScope& scope = *new CoroutineScope(supervising, CoroutineName("jvm"));
  return scope;
}

}  // namespace

void CallPeer::require_unused(JNIEnv* env, jobject call) {
  if (!call)
    throw_java(env, "java/lang/NullPointerException", "the NativeCall or NativeStream is null");
  if (env->GetLongField(call, jvm().handle_peer) != 0) {
    throw_java(env, "java/lang/IllegalStateException",
               "this NativeCall or NativeStream has been used; each native call needs a new one");
  }
}

void CallPeer::start(JNIEnv* env, jobject call, Task<> body) {
  call_ = new_global(env, call);
  try {
    job_ = scope_of_calls().async(std::move(body));
  } catch (...) {
    env->DeleteGlobalRef(call_);
    throw;
  }
  attach_peer(env, call, *this);
  retain();  // The listener's share.
  if (job_.add_listener(*this)) return;
  const auto share = Ref<CallPeer>::adopt(this);
  if (!job_.is_cancelled()) return finish(env);
  // This runs at once. Outside a handler, Java's thread would keep the error among its recent ones.
  std::exception_ptr failure;
  job_.invoke_on_completion([&](const Result<>& /*outcome*/) {
    try {
      finish(env);
    } catch (...) {
      failure = current_error();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

jobject CallPeer::receive(JNIEnv* /*env*/, Request request, jobject /*argument*/) {
  if (request == Request::cancel) job_.cancel();
  return nullptr;
}

void CallPeer::on_job_event(HeldLock& lock) noexcept {
  lock.release();
  try_with_jni([this](JNIEnv* env) { finish(env); });
  release();
}

void CallPeer::finish(JNIEnv* env) {
  jobject call = env->NewLocalRef(call_);
  env->DeleteGlobalRef(std::exchange(call_, nullptr));

  const Result<> outcome = *job_.outcome();
  std::exception_ptr error =
      outcome.is_cancelled() ? std::make_exception_ptr(Cancelled()) : outcome.error();
  Parcel result;
  try {
    result = take_result(env, outcome.is_success());
  } catch (...) {
    if (outcome.is_failure()) {
      add_suppressed(error, current_error());
    } else {
      error = current_error();
    }
  }
  jthrowable failure = error ? to_java_error(env, error) : nullptr;
  static const BridgeMethod<void> tell(
      env, "finish", "(Lgalpi/JobHandle;CJLjava/lang/Object;Ljava/lang/Throwable;)V");
  tell(env, call, static_cast<jchar>(result.code), result.bits, result.object, failure);
}

std::size_t StreamPeer::capacity_of(JNIEnv* env, jobject stream) {
  static const BridgeMethod<jlong> capacity(env, "capacityOf", "(Lgalpi/NativeStream;)J");
  return capacity(env, stream);
}

void StreamPeer::after_take(std::unique_lock<SpinLock> lock, std::size_t size) {
  is_full_ = false;
  reader_waits_ = size == 0;
  const auto writer = std::exchange(writer_, std::nullopt);
  lock.unlock();
  if (writer) writer->try_resume();
}

Task<> StreamPeer::wake_or_wait(std::unique_lock<SpinLock> lock) {
  const bool wakes_reader = std::exchange(reader_waits_, false);
  const bool must_wait = is_full_;
  lock.unlock();
  if (wakes_reader) {
    try_with_jni([this](JNIEnv* env) {
      static const BridgeMethod<void> wake(env, "wake", "(Lgalpi/NativeStream;)V");
      wake(env, java_call());
    });
  }
  return must_wait ? wait_for_room() : Task<>();
}

Task<> StreamPeer::wait_for_room() {
  co_await suspend_cancellable_coroutine([this](CancellableContinuation<> writer) {
    std::unique_lock lock(lock_);
    if (is_full_) {
      writer_ = std::move(writer);
      return;
    }
    lock.unlock();
    writer.resume();
  });
}

}  // namespace galpi::detail

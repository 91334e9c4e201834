// Calling and awaiting Java.

#include <galpi/jni/callbacks.hpp>

#include <exception>

#include <galpi/core/errors.hpp>
#include <galpi/jni/detail/peer.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/job/scopes.hpp>

#include "bridge.hpp"

namespace galpi::detail {
namespace {

/// How a future ended: `succeed` with a value, `fail` or `cancel` with a Throwable.
struct FutureEnd {
  Request how;
  JavaObject object;
};

class FuturePeer final : public Peer {
 public:
  explicit FuturePeer(CompletableDeferred<FutureEnd> end) noexcept : end_(std::move(end)) {}

  jobject receive(JNIEnv* env, Request request, jobject argument) override {
    try {
      end_.complete(FutureEnd{request, JavaObject(env, argument)});
    } catch (...) {
      end_.complete_exceptionally(current_error());
    }
    return nullptr;
  }

 private:
  CompletableDeferred<FutureEnd> end_;
};

CompletableDeferred<FutureEnd> watch(const JavaObject& future) {
  CompletableDeferred<FutureEnd> end;
  with_jni([&](JNIEnv* env) {
    static const BridgeMethod<jobject> new_watcher(env, "newWatcher", "()Lgalpi/FutureWatcher;");
    static const BridgeMethod<void> begin(
        env, "watch", "(Lgalpi/FutureWatcher;Ljava/util/concurrent/CompletableFuture;)V");
    jobject watcher = new_watcher(env);
    attach_peer(env, watcher, *make_peer<FuturePeer>(end));
    begin(env, watcher, future.get());
  });
  return end;
}

void cancel(const JavaObject& future) noexcept {
  try_with_jni([&](JNIEnv* env) {
    static const BridgeMethod<void> method(env, "cancel",
                                           "(Ljava/util/concurrent/CompletableFuture;)V");
    method(env, future.get());
  });
}

JavaObject value_of(FutureEnd end) {
  if (end.how == Request::succeed) return std::move(end.object);
  const std::exception_ptr error =
      with_jni([&](JNIEnv* env) { return from_java_error(env, end.object.get()); });
  if (end.how == Request::fail) std::rethrow_exception(error);
  throw_if_cancelled_too();
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& cause) {
    std::throw_with_nested(Abandoned(std::string("Java's side was cancelled: ") + cause.what()));
  }
}

}  // namespace

OwnedFuture::~OwnedFuture() {
  if (future_) cancel(future_);
}

Task<JavaObject> await_future(OwnedFuture future) {
  const JavaObject awaited = future.take();
  const CompletableDeferred<FutureEnd> ending = watch(awaited);
  const Result<> joined = co_await outcome_of(ending.join());
  if (joined.is_cancelled()) {
    cancel(awaited);
    Task<> completion = ending.join();
    co_await non_cancellable(std::move(completion));
  }
  FutureEnd end = ending.take_completed();
  // An error is passed on even now, so as not to lose it.
  if (joined.is_cancelled() && end.how != Request::fail) co_await unwind();
  co_return value_of(std::move(end));
}

jobject apply_function(JNIEnv* env, std::size_t shape, jobject function, jobject first,
                       jobject second) {
  static const BridgeMethod<jobject> apply(
      env, "apply", "(ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
  return apply(env, static_cast<jint>(shape), function, first, second);
}

JavaObject open_inbox(const JavaObject& publisher) {
  return with_jni([&](JNIEnv* env) {
    static const BridgeMethod<jobject> open(env, "openInbox",
                                            "(Ljava/util/concurrent/Flow$Publisher;)Lgalpi/Inbox;");
    return JavaObject(env, open(env, publisher.get()));
  });
}

OwnedFuture next_batch(const JavaObject& inbox) {
  return with_jni([&](JNIEnv* env) {
    static const BridgeMethod<jobject> next(
        env, "nextBatch", "(Lgalpi/Inbox;)Ljava/util/concurrent/CompletableFuture;");
    return OwnedFuture(JavaObject(env, next(env, inbox.get())));
  });
}

Task<> close_inbox(JavaObject inbox) {
  Task<> closing = with_jni([&](JNIEnv* env) {
    static const BridgeMethod<jobject> close(
        env, "closeInbox", "(Lgalpi/Inbox;)Ljava/util/concurrent/CompletableFuture;");
    return from_java<Task<>>(env, close(env, inbox.get()));
  });
  co_await closing;
}

}  // namespace galpi::detail

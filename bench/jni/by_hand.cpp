// The peer jni: a bridge as people write it by hand, with one worker and no cancellation.

#include <jni.h>

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace {

class Worker {
 public:
  Worker(JNIEnv* env, jclass type)
      : type_(static_cast<jclass>(env->NewGlobalRef(type))),
        complete_(env->GetStaticMethodID(type, "complete", "(Ljava/lang/Object;J)V")) {
    env->GetJavaVM(&vm_);
    std::thread([this] { run(); }).detach();
  }

  void submit(jobject continuation, jlong value) {
    {
      const std::lock_guard lock(mutex_);
      queue_.push_back({continuation, value});
    }
    has_work_.notify_one();
  }

 private:
  struct Call {
    jobject continuation;
    jlong value;
  };

  [[noreturn]] void run() {
    JNIEnv* env = nullptr;
    vm_->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&env), nullptr);
    for (std::vector<Call> calls;; calls.clear()) {
      {
        std::unique_lock lock(mutex_);
        has_work_.wait(lock, [this] { return !queue_.empty(); });
        calls.swap(queue_);
      }
      for (const Call& call : calls) {
        env->CallStaticVoidMethod(type_, complete_, call.continuation, call.value);
        if (env->ExceptionCheck()) env->ExceptionDescribe();
        env->DeleteGlobalRef(call.continuation);
      }
    }
  }

  JavaVM* vm_ = nullptr;
  jclass type_;
  jmethodID complete_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::vector<Call> queue_;
};

}  // namespace

extern "C" JNIEXPORT void Java_ByHand_echo(JNIEnv* env, jclass type, jlong value,
                                           jobject continuation) {
  static Worker& worker = *new Worker(env, type);
  worker.submit(env->NewGlobalRef(continuation), value);
}

extern "C" JNIEXPORT void Java_ByHand_countTo(JNIEnv* env, jclass /*type*/, jlong count,
                                              jobject consumer) {
  jmethodID accept = env->GetMethodID(env->GetObjectClass(consumer), "accept", "(J)V");
  for (jlong value = 0; value < count && !env->ExceptionCheck(); ++value) {
    env->CallVoidMethod(consumer, accept, value);
  }
}

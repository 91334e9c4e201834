// Finding the JVM, a JNIEnv and classes from any thread.

#include <galpi/jni/environment.hpp>

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <map>
#include <mutex>
#include <new>
#include <string>

#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/jni/detail/values.hpp>
#ifdef GALPI_JNI_KNOWS_FIBERS
#include <galpi/fiber/thread_stack.hpp>
#endif

#include "bridge.hpp"

namespace galpi {
namespace detail {
namespace {

constexpr jint local_frame_capacity = 16;

std::atomic<const Jvm*> connected{nullptr};

// A JVM that has exited blocks for ever whoever calls it, such as a static object's destructor.
std::atomic<bool> has_exited{false};

void detach(void* vm) {
  if (!has_exited) static_cast<JavaVM*>(vm)->DetachCurrentThread();
}

// The first parameter is a JNIEnv** on Android, and a void** elsewhere.
template <class Out>
jint attach_by(jint (JavaVM::*attach)(Out**, void*), JavaVM* vm, JNIEnv*& env) {
  std::string name = "galpi";
  JavaVMAttachArgs arguments{JNI_VERSION_1_6, name.data(), nullptr};
  return (vm->*attach)(reinterpret_cast<Out**>(&env), &arguments);
}

JNIEnv* attach(const Jvm& to) {
  // A key's destructor runs after those of thread_local objects, which may still call Java.
  static const pthread_key_t detacher = [] {
    pthread_key_t key{};
    if (pthread_key_create(&key, detach) != 0) throw std::bad_alloc();
    return key;
  }();
  JNIEnv* env = nullptr;
  if (attach_by(&JavaVM::AttachCurrentThreadAsDaemon, to.vm, env) != JNI_OK) return nullptr;
  pthread_setspecific(detacher, to.vm);
  static const BridgeMethod<void> adopt(env, "adoptThread", "(Ljava/lang/ClassLoader;)V");
  adopt(env, to.loader);
  return env;
}

// Null if the JVM takes no more calls.
JNIEnv* current_env() {
  const Jvm& to = jvm();
  if (has_exited) return nullptr;
  JNIEnv* env = nullptr;
  if (to.vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_6) == JNI_OK) return env;
  return attach(to);
}

bool run_on_this_stack(JniBlock block) {
  JNIEnv* env = current_env();
  if (!env) return false;
  const LocalFrame frame(env);
  try {
    block(env);
  } catch (...) {
    check_java_exception(env);  // What the block left pending came first.
    throw;
  }
  check_java_exception(env);
  return true;
}

auto off_fiber(auto call) {
#ifdef GALPI_JNI_KNOWS_FIBERS
  return this_fiber::on_thread_stack(call);
#else
  return call();
#endif
}

bool look_up(Jvm& found, JNIEnv* env, jclass user_class) {
  const auto find = [env](jclass& type, const char* name) {
    jclass local = env->FindClass(name);
    if (!local) return false;
    type = static_cast<jclass>(env->NewGlobalRef(local));
    env->DeleteLocalRef(local);
    return true;
  };
  const auto find_static = [&](jmethodID& method, const char* name, const char* signature) {
    method = env->GetStaticMethodID(found.bridge, name, signature);
    return method != nullptr;
  };
  jclass handle = nullptr;
  jmethodID loader_of = nullptr;
  if (!(find(found.bridge, "galpi/Bridge") && find(handle, "galpi/Handle") &&
        find(found.native_exception, "galpi/NativeException") &&
        find(found.object, "java/lang/Object") && find(found.throwable, "java/lang/Throwable") &&
        find_static(found.describe, "describe", "(Ljava/lang/Throwable;)[B") &&
        find_static(found.peer_of_error, "peerOfError", "(Lgalpi/NativeException;)J") &&
        find_static(loader_of, "loaderOf", "(Ljava/lang/Class;)Ljava/lang/ClassLoader;"))) {
    return false;
  }
  found.handle_peer = env->GetFieldID(handle, "peer", "J");
  if (!found.handle_peer) return false;
  jobject loader = env->CallStaticObjectMethod(found.bridge, loader_of, user_class);
  if (env->ExceptionCheck()) return false;
  found.loader = env->NewGlobalRef(loader);
  return true;
}

}  // namespace

const Jvm& jvm() {
  const Jvm* found = connected.load(std::memory_order_acquire);
  if (!found) throw Misuse("galpi does not know the JVM yet; call bind_natives in JNI_OnLoad");
  return *found;
}

bool connect_jvm(JavaVM* vm, JNIEnv* env, jclass user_class) {
  static std::mutex mutex;
  static Jvm found{};
  const std::lock_guard lock(mutex);
  if (connected) {
    jclass bridge = env->FindClass("galpi/Bridge");
    if (!bridge) return false;
    if (env->IsSameObject(bridge, found.bridge)) return true;
    env->ThrowNew(env->FindClass("java/lang/UnsatisfiedLinkError"),
                  "this copy of galpi::jni already serves another class loader's galpi jar; share "
                  "the jar through a parent loader, or link galpi statically into each library");
    return false;
  }
  found.vm = vm;
  if (!look_up(found, env, user_class) || !register_handle_natives(env)) return false;
  std::atexit([] { has_exited = true; });
  connected.store(&found, std::memory_order_release);
  return true;
}

void run_with_jni(JniBlock block) {
  if (off_fiber([&] { return run_on_this_stack(block); })) return;
  throw Abandoned("the JVM has exited, or refuses this thread");
}

void try_with_jni(JniBlock block) noexcept {
  call_and_report([&] { off_fiber([&] { return run_on_this_stack(block); }); });
}

LocalFrame::LocalFrame(JNIEnv* env) : env_(env) {
  if (env->PushLocalFrame(local_frame_capacity) == JNI_OK) return;
  env->ExceptionClear();
  throw std::bad_alloc();
}

jobject new_global(JNIEnv* env, jobject object) {
  jobject global = env->NewGlobalRef(object);
  if (!global) throw std::bad_alloc();
  return global;
}

void delete_global(jobject global) noexcept {
  call_and_report([global] {
    off_fiber([global] {
      if (JNIEnv* env = current_env()) env->DeleteGlobalRef(global);
    });
  });
}

}  // namespace detail

jclass find_java_class(JNIEnv* env, std::string_view name) {
  struct Known {
    std::mutex mutex;
    std::map<std::string, jclass, std::less<>> classes;
  };
  static Known& known = *new Known;  // Threads may outlive static objects.
  {
    const std::lock_guard lock(known.mutex);
    if (const auto at = known.classes.find(name); at != known.classes.end()) return at->second;
  }
  static const detail::BridgeMethod<jclass> find(
      env, "findClass", "(Ljava/lang/String;Ljava/lang/ClassLoader;)Ljava/lang/Class;");
  const detail::LocalFrame frame(env);
  jclass local = find(env, detail::new_string(env, name), detail::jvm().loader);
  auto* const global = static_cast<jclass>(detail::new_global(env, local));
  std::unique_lock lock(known.mutex);
  jclass kept = known.classes.emplace(name, global).first->second;
  lock.unlock();
  if (kept != global) env->DeleteGlobalRef(global);
  return kept;
}

}  // namespace galpi

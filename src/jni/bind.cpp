// Registering native methods, the user's and galpi.Handle's, and tying peers to handles.

#include <galpi/jni/bind.hpp>

#include <atomic>

#include "bridge.hpp"

namespace galpi {
namespace detail {
namespace {

// These only call the peer, so they also serve those of another library with its own galpi.

void retain_peer(JNIEnv* /*env*/, jclass /*handle*/, jlong peer) noexcept {
  reinterpret_cast<Peer*>(peer)->retain();
}

void release_peer(JNIEnv* /*env*/, jclass /*handle*/, jlong peer) noexcept {
  reinterpret_cast<Peer*>(peer)->release();
}

jobject send_to_peer(JNIEnv* env, jclass /*handle*/, jlong peer, jint request,
                     jobject argument) noexcept {
  return at_java_boundary(env, [&] {
    return reinterpret_cast<Peer*>(peer)->receive(env, static_cast<Request>(request), argument);
  });
}

bool register_native(JNIEnv* env, jclass type, const char* name, const char* signature,
                     void* entry) {
  const JNINativeMethod method{const_cast<char*>(name), const_cast<char*>(signature), entry};
  return env->RegisterNatives(type, &method, 1) == JNI_OK;
}

jobject handle_of(JNIEnv* env, jobject owner) {
  jfieldID field = env->GetFieldID(env->GetObjectClass(owner), "handle", "Lgalpi/Handle;");
  check_java_exception(env);
  return env->GetObjectField(owner, field);
}

// Throws: a better error in place of the one that RegisterNatives left pending.
void explain_mismatch(JNIEnv* env, jclass type, const char* name) {
  jthrowable complaint = env->ExceptionOccurred();
  env->ExceptionClear();
  static const BridgeMethod<void> explain(
      env, "explainMismatch", "(Ljava/lang/Throwable;Ljava/lang/Class;Ljava/lang/String;)V");
  explain(env, complaint, type, new_string(env, name));
}

bool bind_class(JavaVM* vm, JNIEnv* env, const char* java_class,
                std::initializer_list<NativeMethod> methods) {
  const LocalFrame frame(env);
  jclass type = env->FindClass(java_class);
  if (!type || !connect_jvm(vm, env, type)) return false;
  for (const NativeMethod& method : methods) {
    if (!register_native(env, type, method.name, method.signature().c_str(), method.entry)) {
      explain_mismatch(env, type, method.name);
      return false;
    }
  }
  return true;
}

}  // namespace

bool register_handle_natives(JNIEnv* env) {
  jclass handle = env->FindClass("galpi/Handle");
  return handle &&
         register_native(env, handle, "retain", "(J)V", reinterpret_cast<void*>(retain_peer)) &&
         register_native(env, handle, "release", "(J)V", reinterpret_cast<void*>(release_peer)) &&
         register_native(env, handle, "send", "(JILjava/lang/Object;)Ljava/lang/Object;",
                         reinterpret_cast<void*>(send_to_peer));
}

void attach_peer(JNIEnv* env, jobject handle, Peer& peer) noexcept {
  peer.retain();
  // JNI's store is a plain one, and another Java thread may be about to cancel.
  std::atomic_thread_fence(std::memory_order_release);
  env->SetLongField(handle, jvm().handle_peer, reinterpret_cast<jlong>(&peer));
}

void give_to_owner(JNIEnv* env, jobject owner, Peer& peer) {
  const LocalFrame frame(env);
  attach_peer(env, handle_of(env, owner), peer);
}

Ref<Peer> peer_of_owner(JNIEnv* env, jobject owner) {
  static const BridgeMethod<jlong> acquire(env, "acquire", "(Lgalpi/Handle;)J");
  const LocalFrame frame(env);
  return Ref<Peer>::adopt(reinterpret_cast<Peer*>(acquire(env, handle_of(env, owner))));
}

jobject new_owner(JNIEnv* env, jclass type, Peer& peer) {
  jmethodID constructor = env->GetMethodID(type, "<init>", "()V");
  check_java_exception(env);
  jobject owner = env->NewObject(type, constructor);
  check_java_exception(env);
  give_to_owner(env, owner, peer);
  return owner;
}

jobject end_of_sequence(JNIEnv* env) {
  static const BridgeMethod<jobject> end(env, "endOfSequence", "()Ljava/lang/Object;");
  return end(env);
}

void throw_unusable_object(JNIEnv* env, bool is_closed) {
  if (is_closed) throw_java(env, "java/lang/IllegalStateException", "the NativeObject is closed");
  throw_java(env, "java/lang/ClassCastException", "the NativeObject holds another C++ type");
}

}  // namespace detail

jint bind_natives(JavaVM* vm, const char* java_class,
                  std::initializer_list<detail::NativeMethod> methods) noexcept {
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_6) != JNI_OK) return JNI_ERR;
  if (env->ExceptionCheck()) return JNI_ERR;
  const bool is_bound = detail::at_java_boundary(
      env, [&] { return detail::bind_class(vm, env, java_class, methods); });
  return is_bound ? JNI_VERSION_1_6 : JNI_ERR;
}

}  // namespace galpi

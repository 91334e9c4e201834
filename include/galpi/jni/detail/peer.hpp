#pragma once

#include <jni.h>

#include <atomic>
#include <exception>
#include <utility>

#include <galpi/core/pooled.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/type_key.hpp>
#include <galpi/support/ref.hpp>

namespace galpi::detail {

/// What Java asks of a peer. Handle.java has the same numbers.
enum class Request : jint { cancel, next, succeed, fail };

/// The native half of a galpi.Handle. The handle owns one share until it is closed, and takes
/// another for each request, so closing never frees what another thread is using.
class Peer : public Pooled {
 public:
  Peer() = default;
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  virtual ~Peer() = default;

  virtual jobject receive(JNIEnv* /*env*/, Request /*request*/, jobject /*argument*/) {
    return nullptr;
  }

  /// Whether this is an ObjectPeer of that type.
  [[nodiscard]] virtual bool holds_object_of(TypeKey /*type*/) const noexcept { return false; }

  void retain() noexcept { shares_.fetch_add(1, std::memory_order_relaxed); }
  void release() noexcept {
    if (shares_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }

 private:
  std::atomic<int> shares_{1};
};

template <class P, class... Args>
Ref<P> make_peer(Args&&... args) {
  return Ref<P>::adopt(new P(std::forward<Args>(args)...));
}

/// Gives a share of `peer` to a new galpi.Handle.
GALPI_API void attach_peer(JNIEnv* env, jobject handle, Peer& peer) noexcept;

// An owner is a Java object with a Handle in its field `handle`.

GALPI_API void give_to_owner(JNIEnv* env, jobject owner, Peer& peer);

/// Empty if the owner has been closed.
GALPI_API Ref<Peer> peer_of_owner(JNIEnv* env, jobject owner);

/// Gives a local reference to the Throwable for `error`.
GALPI_API jthrowable to_java_error(JNIEnv* env, const std::exception_ptr& error) noexcept;

/// The body of a native method: what `body` throws is left pending for Java.
template <class F>
auto at_java_boundary(JNIEnv* env, F&& body) noexcept -> decltype(body()) {
  jthrowable thrown = nullptr;
  try {
    return body();
  } catch (...) {
    thrown = to_java_error(env, current_error());
  }
  // Only now, for the C++ exception's destructor may call Java.
  env->Throw(thrown);
  return decltype(body())();
}

}  // namespace galpi::detail

#pragma once

#include <jni.h>

#include <memory>
#include <optional>
#include <ranges>
#include <utility>

#include <galpi/core/generator.hpp>
#include <galpi/jni/convert.hpp>
#include <galpi/jni/detail/peer.hpp>
#include <galpi/platform/compiler.hpp>

// Native things that Java owns, until close() or its Cleaner.

namespace galpi {

template <class T>
class StackfulGenerator;

namespace detail {

GALPI_API jobject new_owner(JNIEnv* env, jclass type, Peer& peer);

/// What a NativeCoroutine takes for the end, since null may be an element.
GALPI_API jobject end_of_sequence(JNIEnv* env);

[[noreturn]] GALPI_API void throw_unusable_object(JNIEnv* env, bool is_closed);

/// NativeCoroutine sends one request at a time, and none after the end or an error.
template <class G, class Element>
class GeneratorPeer final : public Peer {
 public:
  explicit GeneratorPeer(G&& generator) : generator_(std::move(generator)) {}

  jobject receive(JNIEnv* env, Request /*next*/, jobject /*argument*/) override {
    if (position_) {
      ++*position_;
    } else {
      position_ = generator_.begin();
    }
    if (*position_ == generator_.end()) return end_of_sequence(env);
    return to_java(env, static_cast<Element&&>(**position_));
  }

 private:
  G generator_;
  std::optional<std::ranges::iterator_t<G>> position_;
};

template <class G, class Element>
struct GeneratorConverter {
  static constexpr const char* java_class = "galpi/NativeCoroutine";

  static jobject to_java(JNIEnv* env, G generator) {
    return new_owner(env, java_class_of<G>(env),
                     *make_peer<GeneratorPeer<G, Element>>(std::move(generator)));
  }
};

template <class T>
class ObjectPeer final : public Peer {
 public:
  explicit ObjectPeer(std::shared_ptr<T> object) noexcept : object_(std::move(object)) {}

  [[nodiscard]] const std::shared_ptr<T>& object() const noexcept { return object_; }
  [[nodiscard]] bool holds_object_of(TypeKey type) const noexcept override {
    return type == TypeKey::of<T>();
  }

 private:
  std::shared_ptr<T> object_;
};

}  // namespace detail

template <class T>
struct JavaConverter<Generator<T>> : detail::GeneratorConverter<Generator<T>, T> {};

template <class T>
struct JavaConverter<StackfulGenerator<T>> : detail::GeneratorConverter<StackfulGenerator<T>, T> {};

/// An opaque galpi.NativeObject, which comes back only as the very same T.
template <class T>
struct JavaConverter<std::shared_ptr<T>> {
  static constexpr const char* java_class = "galpi/NativeObject";

  static std::shared_ptr<T> from_java(JNIEnv* env, jobject owner) {
    const detail::Ref<detail::Peer> peer = detail::peer_of_owner(env, owner);
    if (!peer || !peer->holds_object_of(detail::TypeKey::of<T>())) {
      detail::throw_unusable_object(env, !peer);
    }
    return static_cast<const detail::ObjectPeer<T>&>(*peer).object();
  }
  static jobject to_java(JNIEnv* env, std::shared_ptr<T> object) {
    if (!object) return nullptr;
    return detail::new_owner(env, detail::java_class_of<std::shared_ptr<T>>(env),
                             *detail::make_peer<detail::ObjectPeer<T>>(std::move(object)));
  }
};

}  // namespace galpi

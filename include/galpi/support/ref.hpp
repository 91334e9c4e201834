#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace galpi::detail {

/// The number of owners of an object.
class RefCount {
 public:
  explicit RefCount(std::uint32_t owners = 1) noexcept : count_(owners) {}

  /// Only while no other thread can see the object.
  void reset(std::uint32_t owners) noexcept { count_.store(owners, std::memory_order_relaxed); }

  void add() noexcept { count_.fetch_add(1, std::memory_order_relaxed); }

  [[nodiscard]] bool is_sole() const noexcept {
    return count_.load(std::memory_order_acquire) == 1;
  }

  /// Returns true for the last owner, who is spared the atomic write.
  [[nodiscard]] bool drop() noexcept {
    return is_sole() || count_.fetch_sub(1, std::memory_order_acq_rel) == 1;
  }

 private:
  std::atomic<std::uint32_t> count_;
};

/// An owning pointer to an object that counts its owners in retain() and release().
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) noexcept : Ref(share(other.object_)) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_) object_->release();
  }

  /// Takes over a share that is already counted.
  [[nodiscard]] static Ref adopt(T* object) noexcept { return Ref(object); }

  [[nodiscard]] static Ref share(T* object) noexcept {
    if (object) object->retain();
    return Ref(object);
  }

  /// Gives up its share without dropping it.
  [[nodiscard]] T* detach() noexcept { return std::exchange(object_, nullptr); }

  [[nodiscard]] T* get() const noexcept { return object_; }
  T* operator->() const noexcept { return object_; }
  T& operator*() const noexcept { return *object_; }
  explicit operator bool() const noexcept { return object_ != nullptr; }
  bool operator==(const Ref&) const = default;

 private:
  explicit Ref(T* object) noexcept : object_(object) {}

  T* object_ = nullptr;
};

}  // namespace galpi::detail

#pragma once

#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace galpi::detail {

/// Room for a value, a reference or nothing. Its owner knows whether it is filled.
template <class T>
class Slot {
 public:
  static constexpr bool is_trivial = std::is_trivially_destructible_v<T>;

  Slot() noexcept {}  // NOLINT(modernize-use-equals-default): the default would be deleted
  Slot(Slot&& /*empty*/) noexcept {}
  ~Slot() {}  // NOLINT(modernize-use-equals-default)

  template <class... Args>
  void fill(Args&&... args) {
    ::new (static_cast<void*>(std::addressof(value_))) T(std::forward<Args>(args)...);
  }
  [[nodiscard]] T& get() noexcept { return value_; }
  void clear() noexcept { value_.~T(); }

  /// Empties the slot, even if the move throws.
  T take() {
    const std::unique_ptr<Slot, Clear> clear_afterwards(this);
    return std::move(value_);
  }

 private:
  struct Clear {
    void operator()(Slot* slot) const noexcept { slot->clear(); }
  };

  union {
    std::remove_const_t<T> value_;
  };
};

template <class T>
class Slot<T&> {
 public:
  static constexpr bool is_trivial = true;

  void fill(T& value) noexcept { value_ = std::addressof(value); }
  [[nodiscard]] T& get() noexcept { return *value_; }
  void clear() noexcept {}
  T& take() noexcept { return *value_; }

 private:
  T* value_ = nullptr;
};

template <>
class Slot<void> {
 public:
  static constexpr bool is_trivial = true;

  void fill() noexcept {}
  void get() noexcept {}
  void clear() noexcept {}
  void take() noexcept {}
};

}  // namespace galpi::detail

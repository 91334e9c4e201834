#pragma once

#include <atomic>

// Atomic access to a variable that is mostly used plainly. libc++ 18 has no std::atomic_ref.

namespace galpi::detail {

template <class T>
[[nodiscard]] T load_relaxed(const T& variable) noexcept {
#ifdef __cpp_lib_atomic_ref
  return std::atomic_ref(const_cast<T&>(variable)).load(std::memory_order_relaxed);
#else
  T value;
  __atomic_load(&variable, &value, __ATOMIC_RELAXED);
  return value;
#endif
}

template <class T>
void store_relaxed(T& variable, T value) noexcept {
#ifdef __cpp_lib_atomic_ref
  std::atomic_ref(variable).store(value, std::memory_order_relaxed);
#else
  __atomic_store(&variable, &value, __ATOMIC_RELAXED);
#endif
}

}  // namespace galpi::detail

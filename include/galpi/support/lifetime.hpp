#pragma once

#include <memory>
#include <new>
#include <utility>

namespace galpi::detail {

/// A static object that other threads may still use while the program exits. It allocates nothing.
template <class T>
class NeverDestroyed {
 public:
  template <class... Args>
  explicit NeverDestroyed(Args&&... args) {
    ::new (static_cast<void*>(storage_)) T(std::forward<Args>(args)...);
  }
  NeverDestroyed(const NeverDestroyed&) = delete;

  T& operator*() noexcept { return *std::launder(reinterpret_cast<T*>(storage_)); }

 private:
  alignas(T) unsigned char storage_[sizeof(T)];
};

/// Makes new objects in place of these, without destroying them: in the child of a fork, they may
/// be held, awaited or changed by threads that are not there.
template <class... T>
void start_afresh(T&... objects) noexcept {
  (std::construct_at(std::addressof(objects)), ...);
}

}  // namespace galpi::detail

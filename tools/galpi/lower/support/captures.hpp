// A lambda with a by-value `this` parameter is moved into the frame. Its captures have no names
// there, but are at the same places in it.
#ifndef GALPI_LOWERED_CAPTURES
#define GALPI_LOWERED_CAPTURES
#include <cstdint>

namespace galpi_lowered {

template <class T>
std::uintptr_t address_of(T& object) noexcept {
  return reinterpret_cast<std::uintptr_t>(__builtin_addressof(object));
}

template <class Captured>
struct Place {
  template <class Closure>
  Captured& in(Closure& closure) const noexcept {
    return *reinterpret_cast<Captured*>(galpi_lowered::address_of(closure) + offset);
  }
  std::uintptr_t offset;
};

template <class Closure, class Captured>
Place<Captured> place_in(Closure& closure, Captured& captured) noexcept {
  return {galpi_lowered::address_of(captured) - galpi_lowered::address_of(closure)};
}

}  // namespace galpi_lowered
#endif

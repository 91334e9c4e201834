// An initializer_list over an array in a frame. It has no public constructor, but is a pointer and
// a length in both libstdc++ and libc++.
#ifndef GALPI_LOWERED_LISTS
#define GALPI_LOWERED_LISTS
#include <cstddef>
#include <initializer_list>

namespace galpi_lowered {

template <class T, std::size_t Size>
std::initializer_list<T> list_of(const T (&elements)[Size]) noexcept {
  const struct {
    const T* first;
    std::size_t size;
  } view{elements, Size};
  return __builtin_bit_cast(std::initializer_list<T>, view);
}

}  // namespace galpi_lowered
#endif

#pragma once

#include <type_traits>
#include <utility>

namespace galpi::detail {

/// std::is_copy_constructible, but not misled by a container of elements that cannot be copied.
template <class T>
constexpr bool is_copyable() {
  if constexpr (!std::is_copy_constructible_v<T>) {
    return false;
  } else if constexpr (requires {
                         typename T::allocator_type;
                         typename T::value_type;
                       }) {
    if constexpr (std::is_same_v<typename T::value_type, T>) {
      return true;
    } else if constexpr (requires { typename T::mapped_type; }) {
      return is_copyable<typename T::key_type>() && is_copyable<typename T::mapped_type>();
    } else {
      return is_copyable<typename T::value_type>();
    }
  } else {
    return true;
  }
}

}  // namespace galpi::detail

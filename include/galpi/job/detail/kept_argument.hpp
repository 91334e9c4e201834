#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <galpi/support/parameters.hpp>

namespace galpi::detail {

template <class F, std::size_t Index>
  requires(Index < std::tuple_size_v<ParametersOf<F>>)
using ParameterOf = std::remove_cvref_t<std::tuple_element_t<Index, ParametersOf<F>>>;

/// A string or a filesystem::path, which is known by its members to spare its header. Other classes
/// may not survive the move into the job.
template <class T>
inline constexpr bool owns_text = requires {
  typename T::string_type;
  T::preferred_separator;
};
template <class... P>
inline constexpr bool owns_text<std::basic_string<P...>> = true;
template <class T>
inline constexpr bool owns_text<std::optional<T>> = owns_text<T>;

template <class T>
inline constexpr bool borrows_text = std::is_pointer_v<T>;
template <class... P>
inline constexpr bool borrows_text<std::basic_string_view<P...>> = true;

/// What a job keeps for the argument at `Place` in a call of `F`.
template <class F, std::size_t Place, class Arg>
struct KeptArgument {
  using Type = Arg;
};

/// What a pointer points to may be gone when the job runs. So a `char*` for a `std::string` is
/// converted at once, as it would be in a plain call.
template <class F, std::size_t Place, class Arg>
  requires borrows_text<Arg> && (Place >= std::is_member_pointer_v<F>) &&
           owns_text<ParameterOf<F, Place - std::is_member_pointer_v<F>>>
struct KeptArgument<F, Place, Arg> {
  using Type = ParameterOf<F, Place - std::is_member_pointer_v<F>>;
};

}  // namespace galpi::detail

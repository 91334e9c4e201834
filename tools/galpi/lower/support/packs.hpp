// Parameter packs in frames.
#ifndef GALPI_LOWERED_PACKS
#define GALPI_LOWERED_PACKS
#include <cstddef>
#include <utility>

namespace galpi_lowered {

template <std::size_t Index, class T>
struct Element {
  explicit Element(T&& source) : value(std::forward<T>(source)) {}
  T value;
};

// What a frame's constructor takes for a pack. In a generic lambda inside a template, it can name
// neither the pack, which Clang 19 would take to be empty, nor a type made of it, or GCC 12
// crashes.
struct PackSources {};

template <class Indices, class... T>
struct Elements;

template <std::size_t... Index, class... T>
struct Elements<std::index_sequence<Index...>, T...> : Element<Index, T>... {
  struct Sources : PackSources, Element<Index, T&&>... {
    explicit Sources(T&&... sources) : Element<Index, T&&>(std::forward<T>(sources))... {}
  };
  explicit Elements([[maybe_unused]] PackSources&& sources)
      : Element<Index, T>(std::forward<T>(
            static_cast<Element<Index, T&&>&>(static_cast<Sources&>(sources)).value))... {}
  template <class Function>
  decltype(auto) apply(Function function) {
    return function(std::forward<T>(static_cast<Element<Index, T>&>(*this).value)...);
  }
};

// Unlike std::tuple, it builds its elements first to last.
template <class... T>
using Pack = Elements<std::index_sequence_for<T...>, T...>;

template <std::size_t Index, class First, class... Rest>
constexpr auto& at(First&& first, Rest&&... rest) noexcept {
  if constexpr (Index == 0) {
    return first;
  } else {
    return galpi_lowered::at<Index - 1>(rest...);
  }
}

template <std::size_t Index, class First, class... Rest>
struct TypeAt : TypeAt<Index - 1, Rest...> {};
template <class First, class... Rest>
struct TypeAt<0, First, Rest...> {
  using Type = First;
};
template <std::size_t Index, class... T>
using At = typename TypeAt<Index, T...>::Type;

}  // namespace galpi_lowered
#endif

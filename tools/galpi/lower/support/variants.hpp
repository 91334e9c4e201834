// Tells apart the instantiations of a template that need different state machines.
#ifndef GALPI_LOWERED_VARIANTS
#define GALPI_LOWERED_VARIANTS
#include <cstddef>
#include <type_traits>

namespace galpi_lowered {

template <class... T>
struct Types {};

// The type at `Index` among a specialisation's arguments, or void.
template <class T, std::size_t Index>
struct ArgumentOf : std::type_identity<void> {};
template <template <class...> class Template, class First, class... Rest, std::size_t Index>
struct ArgumentOf<Template<First, Rest...>, Index>
    : std::conditional_t<Index == 0, std::type_identity<First>,
                         ArgumentOf<Types<Rest...>, Index - 1>> {};
template <class T, std::size_t Index>
using Argument = typename ArgumentOf<T, Index>::type;

template <class List>
constexpr int count = -1;
template <class... T>
constexpr int count<Types<T...>> = sizeof...(T);

// What a closure that is not generic returns and takes. For any other type, both are void.
template <class R, class C, class... P>
Types<R, Types<P...>> call_of(R (C::*)(P...));
template <class R, class C, class... P>
Types<R, Types<P...>> call_of(R (C::*)(P...) const);
template <class T>
struct CallOf : std::type_identity<void> {};
template <class T>
  requires requires { galpi_lowered::call_of(&T::operator()); }
struct CallOf<T> : std::type_identity<decltype(galpi_lowered::call_of(&T::operator()))> {};
template <class T>
using Result = Argument<typename CallOf<T>::type, 0>;
template <class T>
using Parameters = Argument<typename CallOf<T>::type, 1>;

template <class T>
constexpr bool is_trivial = std::is_trivially_destructible_v<T>;

template <class T>
constexpr const char* describe() {
  return __PRETTY_FUNCTION__;
}

template <template <class...> class T>
constexpr const char* describe_template() {
  return __PRETTY_FUNCTION__;
}

template <std::size_t Size>
constexpr bool describes(const char* text, const char (&name)[Size]) {
  std::size_t end = 0;
  while (text[end + 1] != '\0') ++end;  // The text ends with "T = scope::name<arguments>]".
  for (int depth = 0; depth > 0 || text[end - 1] == '>'; --end) {
    depth += text[end - 1] == '>' ? 1 : text[end - 1] == '<' ? -1 : 0;
    if (end <= Size) return false;
  }
  if (end < Size || (text[end - Size] != ':' && text[end - Size] != ' ')) return false;
  for (std::size_t i = 0; i + 1 < Size; ++i) {
    if (text[end - Size + 1 + i] != name[i]) return false;
  }
  return true;
}

// Whether T is the class or enumeration `name`, which need not be declared yet.
template <class T, std::size_t Size>
constexpr bool is_named(const char (&name)[Size]) {
  return (std::is_class_v<T> || std::is_union_v<T> || std::is_enum_v<T>) &&
         galpi_lowered::describes(galpi_lowered::describe<T>(), name);
}

template <template <class...> class T, std::size_t Size>
constexpr bool is_template_named(const char (&name)[Size]) {
  return galpi_lowered::describes(galpi_lowered::describe_template<T>(), name);
}

}  // namespace galpi_lowered
#endif

// Calls a function whose by-value parameters are already built, in a frame. The Itanium C++ ABI
// passes such a parameter by address and leaves its destruction to the caller.
#ifndef GALPI_LOWERED_BY_ADDRESS
#define GALPI_LOWERED_BY_ADDRESS
#include <cstddef>
#include <type_traits>
#include <utility>

GALPI_LOWERED_BEGIN
GALPI_LOWERED_ALLOW("-Wold-style-cast")
GALPI_LOWERED_ALLOW("-Wcast-qual")
namespace galpi_lowered {

template <class Target, class Source>
Target disguise(Source function) noexcept {
  auto target = __builtin_bit_cast(Target, function);
  __asm__("" : "+m"(target));
  return target;
}

template <class Result, class Class, class... Passed>
struct Call {
  Result operator()(Passed... arguments) const {
    return (object->*function)(std::forward<Passed>(arguments)...);
  }
  Result (Class::*function)(Passed...);
  Class* object;
};

template <class Result, class... Passed>
struct Call<Result, void, Passed...> {
#ifdef __clang__
  [[clang::no_sanitize("function", "cfi")]]
#endif
  Result operator()(Passed... arguments) const {
    return function(std::forward<Passed>(arguments)...);
  }
  Result (*function)(Passed...);
};

template <class Result, class Class, class... Parameters>
struct Signature {
  using Owner = Class;
  template <std::size_t... Built, std::size_t... Index>
  static auto call(std::index_sequence<Built...>, std::index_sequence<Index...>) {
    constexpr std::size_t mask = ((std::size_t{1} << Built) | ...);
    return Call<Result, Class,
                std::conditional_t<(mask >> Index & 1U) != 0, Parameters&, Parameters>...>{};
  }
  template <std::size_t... Built>
  using With =
      decltype(call(std::index_sequence<Built...>(), std::index_sequence_for<Parameters...>()));
};

template <class R, class... P>
Signature<R, void, P...> signature(R (*)(P...));
template <class R, class C, class... P>
Signature<R, C, P...> signature(R (C::*)(P...));
template <class R, class C, class... P>
Signature<R, C, P...> signature(R (C::*)(P...) const);
template <class R, class C, class... P>
Signature<R, C, P...> signature(R (C::*)(P...) &);
template <class R, class C, class... P>
Signature<R, C, P...> signature(R (C::*)(P...) const&);
template <class R, class C, class... P>
Signature<R, C, P...> signature(R (C::*)(P...) &&);

// `Built` lists the parameters that are in the frame.
template <std::size_t... Built, class Function>
auto by_address(Function function) noexcept {
  typename decltype(galpi_lowered::signature(function))::template With<Built...> call{};
  call.function = disguise<decltype(call.function)>(function);
  return call;
}

template <std::size_t... Built, class Function, class Object>
auto by_address(Function function, Object&& object) noexcept {
  using Owner = typename decltype(galpi_lowered::signature(function))::Owner;
  auto call = galpi_lowered::by_address<Built...>(function);
  call.object = (Owner*)__builtin_addressof(object);  // Only this cast reaches a private base.
  return call;
}

}  // namespace galpi_lowered
GALPI_LOWERED_END
#endif

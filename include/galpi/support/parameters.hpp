#pragma once

#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>

namespace galpi::detail {

/// A class whose operator() is neither a template nor overloaded.
template <class T>
concept HasOneCall = requires { &T::operator(); };

template <class R, class... P>
std::tuple<P...>* parameters_of(R (*)(P...));
template <class R, class Class, class... P>
std::tuple<P...>* parameters_of(R (Class::*)(P...));
template <class R, class Class, class... P>
std::tuple<P...>* parameters_of(R (Class::*)(P...) const);
template <class R, class Class, class... P>
std::tuple<P...>* parameters_of(R (Class::*)(P...) &);
template <class R, class Class, class... P>
std::tuple<P...>* parameters_of(R (Class::*)(P...) const&);
template <class R, class Class, class... P>
std::tuple<P...>* parameters_of(R (Class::*)(P...) &&);
template <class R, class Class, class... P>
std::tuple<P...>* parameters_of(R (Class::*)(P...) const&&);
template <class F>
  requires std::is_member_function_pointer_v<decltype(&F::operator())>
auto parameters_of(const F&) -> decltype(detail::parameters_of(&F::operator()));
template <class F>
  requires(!std::is_member_pointer_v<F>)
auto parameters_of(std::reference_wrapper<F> shared)
    -> decltype(detail::parameters_of(shared.get()));

/// A tuple of the parameters of a callable that has one signature, without a member's object.
template <class F>
using ParametersOf = std::remove_pointer_t<decltype(detail::parameters_of(std::declval<F>()))>;

}  // namespace galpi::detail

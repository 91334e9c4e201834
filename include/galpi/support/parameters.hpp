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

// In C++23 an operator() is a plain function if it is static, or if its first parameter is `this`.
template <class F, class Call>
auto parameters_of_call(Call call) -> decltype(detail::parameters_of(call));
template <class F, class R, class Self, class... P>
  requires(!requires(F& callable) { callable(std::declval<Self>(), std::declval<P>()...); })
std::tuple<P...>* parameters_of_call(R (*)(Self, P...));

template <class F>
auto parameters_of(const F&) -> decltype(detail::parameters_of_call<F>(&F::operator()));
template <class F>
  requires(!std::is_member_pointer_v<F>)
auto parameters_of(std::reference_wrapper<F> shared)
    -> decltype(detail::parameters_of(shared.get()));

/// A tuple of the parameters of a callable that has one signature, without a member's object.
template <class F>
using ParametersOf = std::remove_pointer_t<decltype(detail::parameters_of(std::declval<F>()))>;

}  // namespace galpi::detail

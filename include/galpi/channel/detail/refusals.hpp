#pragma once

#include <concepts>
#include <type_traits>

#include <galpi/core/refused_uses.hpp>
#include <galpi/platform/refused.hpp>

namespace galpi {
class Scope;
}

namespace galpi::detail::refusals {

template <class Element, class T>
concept NeedsMove =
    !std::convertible_to<Element, T> && std::convertible_to<std::remove_cvref_t<Element>, T>;

template <class Element, class T>
concept OfAnotherType = !std::convertible_to<Element, T> && !NeedsMove<Element, T>;

template <class T>
struct SendRefusals {
  static_assert(!std::is_void_v<T>,
                "galpi: a channel's elements are values. For bare signals use a "
                "Channel<std::monostate>, or an Event.");

  template <NeedsMove<T> Element>
  Refused send(Element&&) const
      GALPI_REFUSED("galpi: this element cannot be copied. Write `send(std::move(element))`.");
  template <OfAnotherType<T> Element>
  Refused send(Element&&) const GALPI_REFUSED(
      "galpi: convert this to the element type of the channel. If it is a Task, co_await it "
      "first.");
};

// Only a scope converts, since `produce` is a likely name for a user's own template.
struct NoProducer {
  template <class = void>
  NoProducer(const Scope&) GALPI_REFUSED(
      "galpi: name the element type, and take a ProducerScope of it, as in "
      "`produce<int>(scope, [](ProducerScope<int>& out) -> Task<> { ... })`.");
};
template <class = void>
void produce(NoProducer, ...);

}  // namespace galpi::detail::refusals

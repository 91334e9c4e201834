#pragma once

#include <galpi/core/refused_uses.hpp>
#include <galpi/platform/refused.hpp>

namespace galpi::detail::refusals {

struct NoMember {
  template <class T>
  NoMember(const T&) GALPI_REFUSED(
      "galpi: the operators of a flow are applied with |, as in "
      "`co_await (flow | flows::map(f) | flows::collect(action))`.");
};

/// A base of every flow, with the members that are most often looked for.
struct FlowRefusals {
  Refused collect(NoMember) const;
  Refused map(NoMember) const;
  Refused filter(NoMember) const;
  Refused on_each(NoMember) const;
  Refused take(NoMember) const;
  Refused launch_in(NoMember) const;

  template <class = void>
  void begin() const GALPI_REFUSED(
      "galpi: a range-for cannot suspend. Write `co_await (flow | flows::collect(action))`.");
  template <class = void>
  void end() const = delete;
};

struct NoElementType {
  template <class T>
  NoElementType(const T&) GALPI_REFUSED(
      "galpi: name the element type, as in `flow<int>(body)` or `channel_flow<int>(body)`.");
};
template <class = void>
void flow(NoElementType);
template <class = void>
void channel_flow(NoElementType);
template <class = void>
void callback_flow(NoElementType);

struct NoUpstream {
  template <class T>
  NoUpstream(const T&) GALPI_REFUSED(
      "galpi: an operator needs a flow on its left. Make one of a range, a channel or a generator "
      "with `as_flow(source)`.");
};

}  // namespace galpi::detail::refusals

#pragma once

#include <galpi/platform/refused.hpp>

namespace galpi::detail::refusals {

struct NoCases {
  template <class T>
  NoCases(const T&) GALPI_REFUSED(
      "galpi: select takes cases, such as `on_receive(channel, handler)`. For the first of some "
      "tasks or waits, use race.");
};
template <class = void>
void select(NoCases, ...);
template <class = void>
void select_unbiased(NoCases, ...);

struct NoRunners {
  template <class T>
  NoRunners(const T&) GALPI_REFUSED(
      "galpi: race takes bodies, such as tasks, or one range of them. For a job that is running "
      "already, pass `deferred.await()` or `job.join()`. End a flow in a terminal.");
};
template <class = void>
void race(NoRunners, ...);

}  // namespace galpi::detail::refusals

#pragma once

#include <galpi/job/non_body.hpp>

namespace galpi::detail::refusals {

template <class = void>
void run_blocking(NoBody, ...);
template <class = void>
void run_blocking(const Context&, NoBody, ...);

}  // namespace galpi::detail::refusals

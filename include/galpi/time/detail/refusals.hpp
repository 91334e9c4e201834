#pragma once

#include <galpi/core/duration.hpp>
#include <galpi/job/non_body.hpp>

namespace galpi {
struct RetryPolicy;
}

namespace galpi::detail::refusals {

template <class = void>
void with_timeout(NoBody, ...);
template <class = void>
void with_timeout(Duration, NoBody, ...);
template <class = void>
void with_timeout_or_null(NoBody, ...);
template <class = void>
void with_timeout_or_null(Duration, NoBody, ...);

template <class = void>
void with_deadline(Instant, NoBody, ...);
template <class = void>
void with_deadline_or_null(Instant, NoBody, ...);

template <class = void>
void retry(const RetryPolicy&, NoBody, ...);

}  // namespace galpi::detail::refusals

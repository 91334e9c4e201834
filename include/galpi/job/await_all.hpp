#pragma once

#include <concepts>
#include <functional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/core/task.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/job/detail/await_successes.hpp>
#include <galpi/job/job_refusals.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {

GALPI_API Task<> join_each(std::vector<Job> jobs);

/// A result as an element of a vector.
template <class T>
using VectorElement = std::conditional_t<std::is_reference_v<T>,
                                         std::reference_wrapper<std::remove_reference_t<T>>, T>;

template <class T>
using AllResults = std::conditional_t<std::is_void_v<T>, void, std::vector<VectorElement<T>>>;

template <class Element, class Range>
std::vector<Element> copy_handles(Range&& handles) {
  std::vector<Element> copies;
  if constexpr (std::ranges::sized_range<Range>) copies.reserve(std::ranges::size(handles));
  // NOLINTNEXTLINE(performance-inefficient-vector-operation): reserved above, if that is possible
  for (const auto& handle : handles) copies.emplace_back(handle);
  return copies;
}

template <class T>
Task<AllResults<T>> await_each(std::vector<AwaitedValue<T>> jobs) {
  {
    AwaitSuccesses all;
    for (AwaitedValue<T>& job : jobs) all.add(job);
    co_await all;
  }
  if constexpr (!std::is_void_v<T>) {
    AllResults<T> values;
    values.reserve(jobs.size());
    for (AwaitedValue<T>& job : jobs) values.push_back(job.value());
    co_return values;
  }
}

template <class... T>
Task<std::tuple<TupleElement<T>...>> await_tuple(AwaitedValue<T>... jobs) {
  {
    AwaitSuccesses all;
    (all.add(jobs), ...);
    co_await all;
  }
  co_return std::tuple<TupleElement<T>...>{jobs.value()...};
}

}  // namespace detail

/// Joins each job in turn.
///
/// Cancellation: as Job::join().
template <std::ranges::input_range Jobs>
  requires std::derived_from<std::ranges::range_value_t<Jobs>, Job>
Task<> join_all(Jobs&& jobs) {
  return detail::join_each(detail::copy_handles<Job>(jobs));
}
template <std::derived_from<Job>... Jobs>
Task<> join_all(const Jobs&... jobs) {
  return detail::join_each({jobs...});
}

/// Starts the lazy ones, waits for all, and gives a vector of their values, in order.
///
/// Cancellation: cancellable, without cancelling the jobs.
/// Throws: as soon as one ends without a value, what its await() would.
template <std::ranges::input_range Deferreds,
          class T = typename std::ranges::range_value_t<Deferreds>::value_type>
  requires std::derived_from<std::ranges::range_value_t<Deferreds>, Deferred<T>>
Task<detail::AllResults<T>> await_all(Deferreds&& deferreds) {
  return detail::await_each(detail::copy_handles<detail::AwaitedValue<T>>(deferreds));
}

/// The same for results of different types, as a tuple. std::monostate stands for void.
template <class... T>
auto await_all(const Deferred<T>&... deferreds) {
  return detail::await_tuple<T...>(detail::AwaitedValue<T>(deferreds)...);
}
template <std::derived_from<Job>... Deferreds>
auto await_all(const std::tuple<Deferreds...>& deferreds) {
  return std::apply([](const auto&... each) { return await_all(each...); }, deferreds);
}

using detail::refusals::await_all;
using detail::refusals::join_all;

}  // namespace galpi

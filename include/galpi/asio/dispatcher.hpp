#pragma once

#include <cstdint>

#include <boost/asio/any_io_executor.hpp>

#include <galpi/core/dispatcher.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/same_boost.hpp>

namespace galpi {

/// How many threads run an Asio executor's work. Asio itself cannot tell.
enum class AsioThreads : std::uint8_t {
  any,  ///< Perhaps several, even if a strand keeps them from overlapping.
  one,  ///< Always the same one, which lets fibers stay on it.
};

/// A dispatcher that runs coroutines as handlers of `executor`, which may be a strand, and keeps
/// their delays and timeouts on an Asio timer. Like an executor it is no work by itself: run()
/// returns if the coroutines wait only for other threads, unless async_run() started them.
///
/// Threading: callable from any thread. A thread of the context that blocks on a job polls the
///   context while that job is in one of its operations; no other coroutine runs meanwhile.
/// Lifetime: it may outlive the executor's context. Destroying the context cancels the coroutines
///   that are queued, delayed or waiting for its operations, and any that come later.
/// Throws: Misuse if `executor` is empty.
[[nodiscard]] GALPI_API Dispatcher asio_dispatcher(const boost::asio::any_io_executor& executor,
                                                   AsioThreads threads = AsioThreads::any);

}  // namespace galpi

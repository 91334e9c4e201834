#pragma once

#include <cstddef>
#include <string>

#include <galpi/core/plain_function.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

struct RuntimeOptions {
  /// The threads of dispatchers::cpu(), up to 4096. With 0, available_cores().
  std::size_t cpu_threads = 0;

  /// How many calls dispatchers::io() runs at a time. With 0, it is 64 or available_cores(),
  /// whichever is more.
  std::size_t io_threads = 0;

  /// Called with its name on each thread that galpi starts, before that does anything else. What it
  /// throws is reported as unhandled.
  detail::PlainFunction<void(const std::string&)> on_thread_start = nullptr;
};

/// Sets up the standard dispatchers, in place of any earlier call. A program need not call it.
///
/// Threading: call it while no other thread uses galpi, usually first in main().
/// Throws: Misuse if a standard dispatcher has started a thread since the last shutdown(), or if
///   `cpu_threads` is over 4096.
GALPI_API void configure(RuntimeOptions options);

/// Cancels every coroutine, waits until those on galpi's threads or on the calling one have
/// unwound, joins galpi's threads, and gives back its unused memory. Scopes, pools and dispatchers
/// stay usable, and later work starts threads again. A program need not call it.
///
/// Cancellation: it waits for what cannot be cancelled, such as a cleanup or a blocking call.
/// Threading: callable from any thread outside galpi's own, and outside any coroutine.
/// Throws: Misuse elsewhere, and in the child of a fork that came while galpi was busy.
GALPI_API void shutdown();

}  // namespace galpi

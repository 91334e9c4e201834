#pragma once

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <string>

#include "observer.hpp"

namespace galpi::detail {

/// A timeline in Chrome's trace format, which goes to its file through a buffer of a fixed size.
/// Viewers accept the list of events without its closing bracket, so a program that is killed
/// leaves a trace too. It is never destroyed.
///
/// Threading: every member is callable from any thread.
class Trace {
 public:
  /// Says so and returns null if the file cannot be written.
  [[nodiscard]] static Trace* open(const char* path);

  /// `coroutine` is dispatched. Its next slice ends the arrow.
  void begin_arrow(const void* coroutine);
  void begin_slice(const Turn& turn, const void* coroutine);
  void end_slice();

  /// Ends the file. Later events are dropped.
  void close();

 private:
  Trace(std::string path, int file);

  void begin_event(char phase, Instant time);
  void add_thread_name();
  void add_arrow_end(char phase, Instant time, const void* coroutine);
  void write_if_full();
  void write_out();
  void write_now_and_then();

  const std::string path_;
  const std::string process_ = std::to_string(getpid());
  const Instant start_ = std::chrono::steady_clock::now();
  std::atomic<bool> is_open_{true};

  std::mutex mutex_;
  int file_;
  std::string buffer_;
};

}  // namespace galpi::detail

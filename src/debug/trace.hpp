#pragma once

#include <atomic>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>

#include "observer.hpp"
#include "platform/process.hpp"
#include "runtime/upkeep_thread.hpp"

namespace galpi::detail {

/// A timeline in Chrome's trace format, which goes to its file through a buffer of a fixed size.
/// Viewers accept the list of events without its closing bracket, so a program that is killed
/// leaves a trace too.
///
/// Threading: every member is callable from any thread.
class Trace final : public UpkeepThread {
 public:
  /// Says so and returns null if the file cannot be written.
  [[nodiscard]] static std::shared_ptr<Trace> open(const char* path);

  Trace(std::string path, std::FILE* file);
  ~Trace() { std::fclose(file_); }

  /// `coroutine` is dispatched. Its next slice ends the arrow.
  void begin_arrow(const void* coroutine);
  void begin_slice(const Turn& turn, const void* coroutine);
  void end_slice();

  /// Ends the file. Later events are dropped.
  void close();

 private:
  bool step() noexcept override;
  bool join_threads() noexcept override;
  bool forget_threads() noexcept override;

  void begin_event(char phase, Instant time);
  void add_thread_name();
  void add_arrow_end(char phase, Instant time, const void* coroutine);
  void write_soon();
  void write_out();

  const std::string path_;
  const std::string process_ = std::to_string(process_id());
  const Instant start_ = std::chrono::steady_clock::now();
  std::atomic<bool> is_open_{true};

  std::mutex mutex_;
  std::FILE* file_;
  std::string buffer_;
};

}  // namespace galpi::detail

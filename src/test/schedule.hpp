#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <random>
#include <source_location>
#include <string>
#include <thread>
#include <vector>

#include <galpi/core/timers.hpp>
#include <galpi/job/job.hpp>
#include <galpi/test/run_test.hpp>

namespace galpi::detail {

/// All that decides a schedule. Users see it packed into one number.
struct Seed {
  std::uint32_t order = 0;
  std::uint32_t cancel_at = 0;  // Which chance to cancel is taken, from 1; 0 for none.
  bool cancels_test = false;    // Rather than a job that the test has named.

  [[nodiscard]] static Seed unpack(std::uint64_t number) noexcept;
  [[nodiscard]] std::uint64_t pack() const noexcept;
};

/// One run under explore: it makes the loop's choices, and keeps what a report needs.
///
/// Threading: for the test's own thread, but for note_failure().
class Schedule {
 public:
  Schedule(Seed seed, std::function<bool()> has_failed);

  /// Before the first step. `has_error` tells of errors that do not cancel `test`.
  void begin(const TimerQueue& clock, const Job& test, std::function<bool()> has_error);
  void may_cancel(const Job& job);

  /// Before each step. Returns true if it has taken that step itself, by cancelling a job.
  [[nodiscard]] bool intervene();
  /// One of `count` choices, of which the first has waited longest.
  [[nodiscard]] std::size_t choose(std::size_t count);
  /// As under run_test, a cancelled test's children unwind before its own locals go.
  [[nodiscard]] bool goes_last(const Runnable& runnable) const;

  void note_run(const Runnable& runnable);
  void note_timer();
  /// Keeps the steps and the coroutines as they are now, unless there has been a failure before.
  void note_failure();

  [[nodiscard]] bool has_cancelled() const noexcept { return has_cancelled_; }
  [[nodiscard]] bool has_cancelled_test() const noexcept {
    return has_cancelled_ && seed_.cancels_test;
  }
  [[nodiscard]] bool has_named_jobs() const noexcept { return has_named_jobs_; }
  [[nodiscard]] std::string list_steps() const;
  [[nodiscard]] const std::string& dump_at_failure() const noexcept { return dump_at_failure_; }

 private:
  enum class Bias : std::uint8_t { none, oldest, newest };

  struct Record {
    Instant time;
    const char* event;
    Context context = {};  // Empty unless it is about a coroutine.
    std::source_location launched_at = {};
    std::source_location place = {};
  };

  void record(Record step);

  Seed seed_;
  std::mt19937_64 random_;
  Bias bias_;
  std::function<bool()> has_failed_;
  std::function<bool()> has_error_;
  const std::thread::id thread_ = std::this_thread::get_id();
  const TimerQueue* clock_ = nullptr;
  Job test_;

  std::vector<Job> targets_;
  std::uint32_t chances_ = 0;
  bool has_cancelled_ = false;
  bool has_named_jobs_ = false;

  std::deque<Record> last_steps_;
  std::size_t step_count_ = 0;
  bool has_noted_failure_ = false;
  std::string dump_at_failure_;
};

/// run_test under `schedule`. It also fails if a coroutine outlives the test.
void run_test_under(Schedule& schedule, const TestOptions& options,
                    const Callback<Task<>(TestScope&)>& body, std::source_location where);

}  // namespace galpi::detail

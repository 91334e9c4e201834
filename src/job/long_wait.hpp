#pragma once

#include <chrono>

#include "awaited_work.hpp"
#include "standoff.hpp"

namespace galpi::detail {

/// How long a wait may keep a loop from running before that is reported.
inline constexpr std::chrono::seconds harmless_wait{2};

/// What visits many jobs is not repeated until this many times its length have passed.
inline constexpr int pause_per_survey_time = 20;

/// What a blocking wait does when it lasts: it says so, and in the end lets other coroutines in.
class LongWait {
 public:
  LongWait(JobNode& job, AwaitedWork& work, Instant began, const LongWait* outer) noexcept
      : job_(job), work_(work), began_(began), outer_(outer) {}

  LongWait(const LongWait&) = delete;
  ~LongWait();

  void note_progress() noexcept { stalled_since_ = Instant::max(); }

  /// Acts on a survey. Returns true if it has run a coroutine that is no member.
  bool review(const AwaitedWork::Survey& found, Instant now);

  /// Whether it has found that other coroutines cannot run while this thread is blocked.
  [[nodiscard]] bool keeps_loop() const noexcept { return keeps_loop_; }

 private:
  void show_to_other_waits();
  bool end_standoff();
  bool call_for_help(Instant now);
  void look_for_held_loop(Instant now);
  void report_if_harmful(const AwaitedWork::Survey& found, Instant now) const;

  JobNode& job_;
  AwaitedWork& work_;
  const Instant began_;
  const LongWait* const outer_;
  Standoff standoff_{job_};
  Jobs blocked_;  // Those beneath this wait that name its job as a dependency.

  Instant stalled_since_ = Instant::max();
  bool has_looked_around_ = false;
  bool keeps_loop_ = false;
  bool lets_outsiders_in_ = false;
};

}  // namespace galpi::detail

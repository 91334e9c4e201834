#include "long_wait.hpp"

#include <algorithm>
#include <atomic>
#include <source_location>
#include <string>

#include <galpi/core/errors.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/support/place.hpp>

#include "core/process_state.hpp"
#include "core/runtime_link.hpp"
#include "outsiders.hpp"

namespace galpi::detail {
namespace {

// A destructor that keeps no loop from running holds up only its caller.
constexpr std::chrono::seconds harmless_wait_elsewhere{10};

// Long enough to tell a stall from the time that another thread takes to answer.
constexpr std::chrono::milliseconds noticeable_wait{1};

std::source_location place_of_work(JobNode& job) noexcept {
  std::source_location place = job.launched_at();
  job.look_inside([&](const IntrusiveList<JobNode>& children) {
    if (job.is_bodiless && !children.empty()) place = children.front()->launched_at();
  });
  return place;
}

bool is_known_to_stall(JobNode& job) noexcept {
  const std::source_location place = place_of_work(job);
  const std::source_location& known = this_thread_state().known_to_stall;
  return place.line() == known.line() && place.file_name() == known.file_name();
}

}  // namespace

LongWait::~LongWait() {
  for (const Ref<JobNode>& job : blocked_) job->remove_dependency(job_);
}

bool LongWait::review(const AwaitedWork::Survey& found, Instant now) {
  stalled_since_ = found.can_move ? Instant::max() : std::min(stalled_since_, now);
  const bool is_noticeable = now >= began_ + noticeable_wait;
  if (is_noticeable && blocked_.empty()) show_to_other_waits();
  const bool has_run = is_noticeable && end_standoff();
  if (now >= began_ + harmless_wait) {
    look_for_held_loop(now);
    report_if_harmful(found, now);
  }
  return has_run || (!found.can_move && call_for_help(now));
}

// A thread that waits for one of the coroutines beneath this wait may be needed for its job.
void LongWait::show_to_other_waits() {
  blocked_ = jobs_running_here();
  for (const Ref<JobNode>& job : blocked_) job->add_dependency(job_);
}

bool LongWait::end_standoff() {
  Jobs held_up = standoff_.jobs_held_up(work_.access().out_of_reach(), work_.access());
  bool has_run = false;
  for (const Ref<JobNode>& job : work_.ready_outsiders(std::move(held_up))) {
    has_run = work_.run(*job) || has_run;
  }
  return has_run;
}

bool LongWait::call_for_help(Instant now) {
  const auto stall = now - stalled_since_;
  if (!lets_outsiders_in_ && keeps_loop_ && stall >= harmless_wait) {
    lets_outsiders_in_ = true;
    this_thread_state().known_to_stall = place_of_work(job_);
  }
  lets_outsiders_in_ = lets_outsiders_in_ || (outer_ && outer_->lets_outsiders_in_) ||
                       (stall >= noticeable_wait && is_known_to_stall(job_));
  return run_outsiders(work_, known_helpers()) ||
         (lets_outsiders_in_ && run_outsiders(work_, all_root_jobs()));
}

void LongWait::look_for_held_loop(Instant now) {
  keeps_loop_ = keeps_loop_ || work_.access().is_needed();
  if (keeps_loop_ || has_looked_around_ || work_.is_polling()) return;
  std::atomic<Instant>& next_look_around = process_state().next_look_around;
  Instant due = next_look_around.load();
  if (now < due || !next_look_around.compare_exchange_strong(due, now + harmless_wait)) return;
  has_looked_around_ = true;
  static_cast<void>(work_.ready_outsiders(all_root_jobs()));
  keeps_loop_ = work_.access().is_needed();
  next_look_around = now + pause_per_survey_time * (std::chrono::steady_clock::now() - now);
}

void LongWait::report_if_harmful(const AwaitedWork::Survey& found, Instant now) const {
  const bool is_destructor = work_.cause() == BlockingCause::destructor;
  const bool is_harmful = keeps_loop_ || work_.is_polling() || found.waits_for_caller ||
                          (is_destructor && now >= began_ + harmless_wait_elsewhere);
  std::atomic<Instant>& last_report = process_state().last_long_wait_report;
  // A report that was made during this wait shows it too, in its dump.
  Instant last = last_report.load();
  if (!is_harmful || last >= began_ || !last_report.compare_exchange_strong(last, now)) return;
  const std::source_location where = job_.launched_at();
  // As a destructor does, shutdown() waits for what it has cancelled, but names no place.
  const bool is_shutdown = is_destructor && where.line() == 0;
  std::string text = is_shutdown ? "shutdown(), waiting for what it has cancelled,"
                     : is_destructor
                         ? "the destructor of the CoroutineScope made at " + place_of(where)
                         : "a blocking wait for the job made at " + place_of(where);
  text += " has blocked its thread for " +
          to_string(std::chrono::floor<std::chrono::seconds>(now - began_)) + ". ";
  if (found.waits_for_caller) {
    text += "It waits for a coroutine that lies beneath it on the same stack. ";
  } else if (keeps_loop_ && !found.can_move) {
    text += "It may need another coroutine of this thread, so those will run inside it. ";
  }
  text += is_shutdown ? "A cleanup cannot count on other coroutines, which are cancelled too"
          : is_destructor
              ? "Await cancel_and_join() first, or stop() an io_context that nobody runs any more"
              : "Suspend with co_await instead";
  const Misuse misuse(text + ". The coroutines:\n" + runtime().dump());
  report_unhandled_error({std::make_exception_ptr(misuse), {}, where});
}

}  // namespace galpi::detail

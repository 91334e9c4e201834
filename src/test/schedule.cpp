#include "schedule.hpp"

#include <utility>

#include <galpi/core/random.hpp>

#include "debug/observer.hpp"
#include "debug/text.hpp"
#include "survey.hpp"

namespace galpi::detail {
namespace {

constexpr std::size_t most_steps_listed = 100;
constexpr std::uint32_t cancels_test_bit = 1U << 31U;

// A fair coin hardly ever lets one coroutine run far ahead of another, so two schedules in three
// lean one way. They still toss it at one step in this many, so that nothing starves.
constexpr unsigned steps_per_toss = 6;

}  // namespace

Seed Seed::unpack(std::uint64_t number) noexcept {
  const auto low = static_cast<std::uint32_t>(number);
  return {static_cast<std::uint32_t>(number >> 32U), low & ~cancels_test_bit,
          (low & cancels_test_bit) != 0};
}

std::uint64_t Seed::pack() const noexcept {
  return (std::uint64_t{order} << 32U) | cancel_at | (cancels_test ? cancels_test_bit : 0);
}

// The engine's numbers are the same everywhere; those of the standard distributions are not.
Schedule::Schedule(Seed seed, std::function<bool()> has_failed)
    : seed_(seed),
      random_(seed.order),
      bias_(static_cast<Bias>(random_() % 3)),
      has_failed_(std::move(has_failed)) {
  seed_thread_random(random_());  // For select and retry.
}

void Schedule::begin(const TimerQueue& clock, const Job& test, std::function<bool()> has_error) {
  clock_ = &clock;
  test_ = test;
  has_error_ = std::move(has_error);
  if (seed_.cancels_test) targets_.push_back(test);
  // This is the last moment at which the other coroutines stand where the error found them.
  test.invoke_on_cancelling([this] {
    if (std::this_thread::get_id() == thread_ && !has_cancelled_test()) note_failure();
  });
}

void Schedule::may_cancel(const Job& job) {
  has_named_jobs_ = true;
  if (job.is_completed() || seed_.cancels_test) return;
  targets_.push_back(job);
}

bool Schedule::intervene() {
  if (has_noted_failure_) return false;
  if (has_error_() || (has_failed_ && has_failed_())) {
    note_failure();
    return false;
  }
  if (chances_ >= seed_.cancel_at) return false;
  std::erase_if(targets_, [](const Job& job) { return job.is_completed() || job.is_cancelled(); });
  const std::size_t index = seed_.cancel_at - chances_ - 1;
  chances_ += static_cast<std::uint32_t>(targets_.size());
  if (index >= targets_.size()) return false;
  const Job target = targets_[index];
  JobNode& node = node_of(target);
  record({clock_->now(), "is cancelled by explore", node.context_while_incomplete(),
          node.launched_at()});
  has_cancelled_ = true;
  target.cancel();
  return true;
}

std::size_t Schedule::choose(std::size_t count) {
  if (count == 1) return 0;
  if (bias_ == Bias::none || random_() % steps_per_toss == 0) return random_() % count;
  return bias_ == Bias::oldest ? 0 : count - 1;
}

bool Schedule::goes_last(const Runnable& runnable) const {
  return test_ && &runnable == &node_of(test_) && test_.is_cancelled() && !test_.children().empty();
}

void Schedule::note_run(const Runnable& runnable) {
  const auto* const coroutine = Coroutine::from(runnable);
  if (!coroutine) return record({clock_->now(), "a limited view or a blocking call takes a turn"});
  Turn turn(*coroutine);
  const char* event = turn.resumed_at.line() == 0 ? "starts" : "resumes";
  if (coroutine->is_cancelling()) event = "runs, cancelled,";
  record({clock_->now(), event, std::move(turn.context), turn.launched_at, turn.resumed_at});
}

void Schedule::note_timer() { record({clock_->now(), "a timer fires"}); }

void Schedule::note_failure() {
  if (std::this_thread::get_id() != thread_ || std::exchange(has_noted_failure_, true)) return;
  if (const Survey survey(*clock_); !survey.empty()) dump_at_failure_ = survey.dump();
}

void Schedule::record(Record step) {
  if (has_noted_failure_) return;
  ++step_count_;
  if (last_steps_.size() == most_steps_listed) last_steps_.pop_front();
  last_steps_.push_back(std::move(step));
}

std::string Schedule::list_steps() const {
  std::string text;
  std::size_t number = step_count_ - last_steps_.size();
  Instant time;
  for (const Record& step : last_steps_) {
    if (std::exchange(time, step.time) != step.time) {
      text += "  at " + to_string(time.time_since_epoch()) + ":\n";
    }
    text += "  " + std::to_string(++number) + ". ";
    if (const std::string* name = name_in(step.context)) {
      text += in_quotes(*name) + ' ';
    } else if (step.launched_at.line() != 0) {
      text += "the job from " + place_of(step.launched_at) + ' ';
    } else if (!step.context.empty()) {
      text += "a jobless coroutine ";
    }
    text += step.event;
    if (step.place.line() != 0) text += " at " + place_of(step.place);
    if (text.ends_with(',')) text.pop_back();
    text += '\n';
  }
  return text;
}

}  // namespace galpi::detail

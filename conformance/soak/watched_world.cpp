#include "watched_world.hpp"

#include <utility>
#include <vector>

#include <galpi/job/cancellation.hpp>
#include <galpi/job/current.hpp>

#include "blocking_ops.hpp"
#include "faulty_ops.hpp"
#include "group_ops.hpp"

namespace soak {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// Counts itself and its copies.
class Counted {
 public:
  explicit Counted(std::atomic<int>& live) noexcept : live_(live) { live_.fetch_add(1, relaxed); }
  Counted(const Counted& other) noexcept : Counted(other.live_) {}
  ~Counted() { live_.fetch_sub(1, relaxed); }

 private:
  std::atomic<int>& live_;
};

}  // namespace

// Every frame, callback, handler and flow of a program holds an Env, and so one of these.
struct WatchedWorld::Note {
  Counted counted;
  galpi::Job enclosing = {};
  Duty* cleanup = nullptr;  // Of the innermost op with a `finally`.
};

WatchedWorld::WatchedWorld(std::string place, Setting setting)
    : World(std::move(place), run_block), setting_(std::move(setting)) {}

Env WatchedWorld::root_env() {
  return {.world = this, .who = "root", .note = Note{.counted = Counted(live_notes_)}};
}

void WatchedWorld::check_ended() {
  if (const int live = live_blocks_.load(relaxed); live != 0) {
    refuse("the root completed with " + std::to_string(live) + " blocks not destroyed");
  }
  check_fulfilled(cleanups_);
}

void WatchedWorld::check_released() {
  forget_names();
  check_fulfilled(completions_);
  if (const int live = live_notes_.load(relaxed); live != 0) {
    refuse(std::to_string(live) + " frames, callbacks or flows leaked");
  }
}

galpi::Task<> WatchedWorld::run_block(Env env, const Node& owner, const char* key) {
  auto& world = static_cast<WatchedWorld&>(*env.world);
  auto& note = std::any_cast<Note&>(env.note);
  const Counted block(world.live_blocks_);
  world.count_op();
  if (std::string_view(key) == "finally") world.fulfil(*note.cleanup);
  if (world.setting_.watches_jobs) {
    const galpi::Job job = co_await galpi::current_job();
    if (job != note.enclosing) world.watch(job, std::exchange(note.enclosing, job));
  }
  for (const Node& op : owner.block(key)) {
    world.count_op();
    // A loop that feeds its own channel makes no check.
    if (world.may_loop_for_ever()) co_await galpi::ensure_active();
    if (op.has("finally")) note.cleanup = &world.expect(world.cleanups_, "a finally block");
    try {
      co_await world.runner_for(op)(env, op);
    } catch (const trace::UnboundName&) {
      continue;  // In this order, the op that binds it comes later or never.
    } catch (const trace::InvalidProgram& invalid) {
      world.refuse(invalid.what());
    }
    if (!note.enclosing || !op.has("id")) continue;
    // A child that is cancelled before it starts runs no block.
    const std::vector<galpi::Job> children = note.enclosing.children();
    if (!children.empty()) world.watch(children.back(), note.enclosing);
  }
}

// In this order, the op that was to start a lazy job finds its namesake. A cleanup would then wait
// for it for ever, as it does in Kotlin.
void WatchedWorld::on_name_lost(const std::any& target) {
  if (const auto* const job = std::any_cast<galpi::Job>(&target)) job->start();
  if (const auto* const job = std::any_cast<galpi::Deferred<Long>>(&target)) job->start();
}

trace::OpRunner WatchedWorld::runner_for(const Node& op) {
  if (!op.op().ends_with("_scope")) return runner_with_faults(op);
  if (setting_.has_groups && ops_run() % 3 != 0) {
    groups_.fetch_add(1, relaxed);
    return run_among_siblings;
  }
  if (!setting_.blocks) return runner_with_faults(op);
  blocking_ops_.fetch_add(1, relaxed);
  return ops_run() % 2 == 0 ? run_in_owned_scope : run_in_blocking_call;
}

void WatchedWorld::watch(const galpi::Job& job, const galpi::Job& ancestor) {
  Duty& completion = expect(completions_, "a job's completion callback");
  job.invoke_on_completion([this, &completion](const galpi::Result<>&) { fulfil(completion); });
  if (!ancestor) return;
  ancestor.invoke_on_completion([this, job](const galpi::Result<>&) {
    if (!job.is_completed()) refuse("a job completed before its child");
  });
}

WatchedWorld::Duty& WatchedWorld::expect(std::deque<Duty>& duties, const char* what) {
  const std::lock_guard lock(duties_mutex_);
  Duty& duty = duties.emplace_back();
  duty.what = what;
  return duty;
}

void WatchedWorld::fulfil(Duty& duty) const {
  if (duty.times.fetch_add(1, relaxed) != 0) refuse(std::string(duty.what) + " ran twice");
}

void WatchedWorld::check_fulfilled(const std::deque<Duty>& duties) {
  const std::lock_guard lock(duties_mutex_);
  for (const Duty& duty : duties) {
    if (duty.times.load(relaxed) == 0) refuse(std::string(duty.what) + " never ran");
  }
}

}  // namespace soak

// shutdown(), exit and unloading.

#include <algorithm>
#include <exception>
#include <memory>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/unconfined.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>

#include "core/process_state.hpp"
#include "core/thread_record.hpp"
#include "exit_handler.hpp"
#include "job/outsiders.hpp"
#include "job/stale_tickets.hpp"
#include "job/standoff.hpp"
#include "platform/process.hpp"
#include "runtime.hpp"

namespace galpi {
namespace detail {
namespace {

constinit std::atomic<Runtime*> made_runtime{nullptr};
constinit bool is_being_unloaded = false;

// At exit, the handler has run before this does. At dlclose() it has not.
GALPI_BEFORE_UNLOADING void before_static_objects_go() {
  is_being_unloaded = !has_exit_handler_run() && can_be_unloaded();
  run_exit_handler();
}

GALPI_AFTER_UNLOADING void after_static_objects_have_gone() {
  if (Runtime* const made = made_runtime; made && is_being_unloaded) made->unload();
}

}  // namespace

/// One pass over the coroutines that have not ended.
class Runtime::Leftovers {
 public:
  explicit Leftovers(Runtime& runtime) : shared_clock_(runtime.timers_) {
    runtime.for_each_owner([&](const ThreadOwner& owner) {
      if (owner.clock() && owner.clock() != &shared_clock_) own_clocks_.push_back(owner.clock());
    });
  }

  /// Cancels them, and gives those that can be waited for.
  Jobs cancel() {
    cancel_jobless();
    return outermost_jobs([this](JobNode& job) { return cancel_one(job); });
  }

 private:
  /// Cancels `job` if it is in reach. Returns true if it can then be waited for.
  bool cancel_one(JobNode& job) const {
    const Context context = job.context_while_incomplete();
    if (!context.executor() || job.is_bodiless || !is_in_reach(*context.executor())) return false;
    job.on_rejected();
    note_need(job);
    return can_wait_for(*context.executor());
  }

  [[nodiscard]] bool is_own(Executor& executor) const {
    return &executor == &dispatchers::unconfined().executor() ||
           std::ranges::count(own_clocks_, &executor.timers()) != 0;
  }

  // A loop that belongs to nobody in particular may be another copy's to cancel.
  [[nodiscard]] bool is_in_reach(Executor& executor) const {
    return is_only_copy_ || is_own(executor) || &executor.timers() == &shared_clock_;
  }

  // Somebody else's loop may never run again.
  [[nodiscard]] bool can_wait_for(Executor& executor) const {
    return is_own(executor) || executor.needs_calling_thread();
  }

  // Joining the threads sees them out, and any scope of theirs is a root.
  void cancel_jobless() {
    Roots& roots = process_state().roots;
    std::vector<Coroutine*> interrupted;
    {
      const std::lock_guard lock(roots.lock);
      std::size_t count = 0;
      for (FreeRoot* root = roots.jobless.front(); root; root = roots.jobless.after(*root)) ++count;
      interrupted.reserve(count);
      for (FreeRoot* root = roots.jobless.front(); root; root = roots.jobless.after(*root)) {
        Coroutine& coroutine = root->coroutine();
        if (is_in_reach(coroutine.executor()) && coroutine.cancel_without_job()) {
          interrupted.push_back(&coroutine);
        }
      }
    }
    for (Coroutine* coroutine : interrupted) coroutine->end_interrupted_wait();
  }

  const TimerQueue& shared_clock_;
  std::vector<const TimerQueue*> own_clocks_;
  const bool is_only_copy_ = process_state().copies == this_copy();
};

// A cleanup may launch more.
void Runtime::end_leftovers() {
  for (Jobs jobs; !(jobs = Leftovers(*this).cancel()).empty();) {
    for (const Ref<JobNode>& job : jobs) job->start();
    block_on_all(jobs, BlockingCause::destructor, /*where=*/{});
  }
}

// A thread's last work may start one that has been joined.
void Runtime::join_threads() noexcept {
  for (bool had_threads = true; std::exchange(had_threads, false);) {
    for_each_owner([&](ThreadOwner& owner) { had_threads |= owner.join_threads(); });
  }
}

void Runtime::shut_down() {
  if (has_lost_threads_) throw_threads_lost();
  ThreadRecord& thread = this_thread_record();
  if (thread.host || thread.innermost) {
    throw Misuse(
        "shutdown() cannot be called from a coroutine or from one of galpi's threads, which it has "
        "to wait for. Call it from plain code, such as the end of main()");
  }
  end_leftovers();
  mutex_.lock();
  has_standard_threads_ = false;
  mutex_.unlock();
  join_threads();
  thread.blocks.flush();
  process_state().depot.trim_all();
}

void Runtime::watch_for_unloading(Runtime& made) noexcept { made_runtime = &made; }

void Runtime::begin_exit() noexcept {
  // If a coroutine has called exit(), its pool will not get this thread back.
  if (PoolThread* thread = PoolThread::current(); thread && !is_being_unloaded) {
    static_cast<void>(thread->begin_blocking(BlockingCause::call));
  }
  exit_pause_.begin();
  for_each_owner([](ThreadOwner& owner) { owner.on_exit(); });
}

// Whatever else still points to the library's code, though its coroutines have ended.
void Runtime::let_go_of_library(std::uint64_t copies) noexcept {
  drop_spent_tickets();
  drop_recent_errors();
  wait_for_turns(1, copies);
  Standoff::forget_executors();
}

void Runtime::on_library_unloading() noexcept {
  if (!is_active(Observer::exit)) let_go_of_library(UINT64_MAX);
}

void Runtime::unload() noexcept {
  if (this_thread_record().host == this) {
    abort_on_misuse("a library was unloaded by one of the threads that its own galpi has started");
  }
  trimmer_.disable();
  call_and_report([this] { end_leftovers(); });
  join_threads();
  let_go_of_library(this_copy());

  exit_pause_.free_memory();
  has_cpu_ = has_io_ = false;
  cpu_ = nullptr;
  io_ = nullptr;
  elastic_ = nullptr;
  options_ = nullptr;
  reporter_ = nullptr;
  std::exchange(adopted_, {}).clear();
  std::exchange(owners_, {}).clear();
  std::exchange(main_bindings_, {}).clear();
  for (TimerThread* timers : {&timers_, &unconfined_timers_}) {
    std::destroy_at(timers);
    std::construct_at(timers, ThreadKind::standard, TimerThread::Clients::anyone);
  }
  leave_process();
}

}  // namespace detail

void shutdown() { detail::Runtime::get().shut_down(); }

}  // namespace galpi

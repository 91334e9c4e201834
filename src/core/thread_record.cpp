// How a thread gets its record, and gives it up.

#include "thread_record.hpp"

#include <chrono>
#include <memory>
#include <mutex>
#include <utility>

#include <galpi/core/detail/error_notes.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/support/lifetime.hpp>

#include "platform/threads.hpp"
#include "process_state.hpp"
#include "runtime_link.hpp"

namespace galpi::detail {
namespace {

// A thread may end just as another unloads this copy, and frees its record.
constinit SpinLock departure_lock;
constinit bool has_left_process = false;

// Under the lock of the threads. Returns true if no copy has the record any more.
bool drop_share(ProcessState& process, ThreadRecord& thread) noexcept {
  thread.copies &= ~this_copy();
  if (thread.copies != 0) return false;
  process.threads.remove(thread);
  return true;
}

void free_record(ThreadRecord& thread) noexcept {
  thread.blocks.flush();
  delete_unreplaced(&thread);
}

void detach_thread(void* record) noexcept {
  auto& thread = *static_cast<ThreadRecord*>(record);
  std::unique_lock departure(departure_lock);
  // Without POSIX, exit() also comes here, perhaps from a coroutine or before a static EventLoop.
  if (has_left_process || thread.innermost || thread.loop) return;
  while (RecentErrors* errors = thread.recent_errors.exchange(nullptr)) {
    departure.unlock();
    delete errors;
    departure.lock();
    if (has_left_process) return;
  }
  attached_thread = nullptr;
  ProcessState& process = process_state();
  std::unique_lock lock(process.threads_lock);
  const bool is_last = drop_share(process, thread);
  lock.unlock();
  if (is_last) free_record(thread);
}

ThreadRecord* share_record_of_another_copy(ProcessState& process) noexcept {
  if (process.copies == this_copy()) return nullptr;
  const std::thread::id id = std::this_thread::get_id();
  const std::lock_guard lock(process.threads_lock);
  ThreadRecord* thread = process.threads.front();
  while (thread && thread->id != id) thread = process.threads.after(*thread);
  if (thread) thread->copies |= this_copy();
  return thread;
}

ThreadRecord& make_record(ProcessState& process) noexcept {
  ThreadRecord& thread = *new_unreplaced<ThreadRecord>();
  thread.is_main = is_main_thread();
  thread.copies = this_copy();
  const std::lock_guard lock(process.threads_lock);
  process.threads.push_back(thread);
  return thread;
}

}  // namespace

GALPI_KEPT constinit thread_local ThreadState* attached_thread = nullptr;

GALPI_NOINLINE ThreadState& attach_thread() noexcept {
  ProcessState& process = process_state();
  ThreadRecord* const shared = share_record_of_another_copy(process);
  ThreadRecord& thread = shared ? *shared : make_record(process);
  thread.exceptions = &thread_exception_state();
  attached_thread = &thread;
  call_at_thread_end(detach_thread, &thread);
  runtime().on_new_thread();
  return thread;
}

bool is_another_thread_telling_listeners() noexcept {
  const ThreadRecord& self = this_thread_record();
  bool is_any = false;
  process_state().for_each_thread([&](const ThreadRecord& each) {
    is_any = is_any || (&each != &self && each.tells_listeners.load(std::memory_order_acquire));
  });
  return is_any;
}

void lock_process_for_fork() noexcept {
  this_thread_record().holds_process_locks = true;
  process_state().lock();
}

void unlock_process_after_fork(bool is_child) noexcept {
  ThreadRecord& self = this_thread_record();
  ProcessState& process = process_state();
  if (is_child) start_afresh(departure_lock);
  if (!std::exchange(self.holds_process_locks, false)) return;
  if (is_child) {
    // The others' records are left as they are, since their threads may have been changing them.
    while (ThreadRecord* thread = process.threads.pop_front()) {
      if (thread != &self) process.threads_before_fork.push_back(*thread);
    }
    process.threads.push_back(self);
    start_afresh(process.standoffs);
    self.is_main = true;
    self.probe = ThreadProbe();
    self.random.reset();
  }
  process.unlock();
}

void leave_process() noexcept {
  cancel_calls_at_thread_end();
  departure_lock.lock();
  has_left_process = true;
  departure_lock.unlock();

  ProcessState& process = process_state();
  IntrusiveList<ThreadRecord> unshared;
  process.threads_lock.lock();
  for (ThreadRecord* next = process.threads.front(); next;) {
    ThreadRecord& thread = *std::exchange(next, process.threads.after(*next));
    if (drop_share(process, thread)) unshared.push_back(thread);
  }
  process.threads_lock.unlock();
  attached_thread = nullptr;
  while (ThreadRecord* thread = unshared.pop_front()) free_record(*thread);
  release_process_state();
}

}  // namespace galpi::detail

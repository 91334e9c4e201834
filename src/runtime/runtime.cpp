// The standard dispatchers, and the starting of threads.

#include "runtime.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/dispatch/thread_pool.hpp>

#include "core/process_state.hpp"
#include "core/thread_record.hpp"
#include "exit_handler.hpp"
#include "platform/cores.hpp"
#include "platform/fork.hpp"
#include "platform/signals.hpp"
#include "platform/threads.hpp"

namespace galpi {
namespace detail {
namespace {

constexpr std::size_t least_io_parallelism = 64;

std::size_t cpu_threads_for(const RuntimeOptions* options) {
  if (options && options->cpu_threads != 0) return options->cpu_threads;
  return std::min(available_cores(), StealingPool::most_threads);
}

std::size_t io_threads_for(const RuntimeOptions* options) {
  if (options && options->io_threads != 0) return options->io_threads;
  return std::max(least_io_parallelism, available_cores());
}

}  // namespace

Runtime::Runtime(const Diagnostics& diagnostics) noexcept : diagnostics_(diagnostics) {
  diagnostics.start(*this);
  watch_for_unloading(*this);
  set_exit_handler([] { get().begin_exit(); });
  call_around_fork([] { get().before_fork(); }, [] { get().after_fork(false); },
                   [] { get().after_fork(true); });
}

void Runtime::configure(RuntimeOptions options) {
  if (options.cpu_threads > StealingPool::most_threads) {
    throw Misuse("cpu() has at most " + std::to_string(StealingPool::most_threads) +
                 " threads, not " + std::to_string(options.cpu_threads));
  }
  auto given = std::make_shared<const RuntimeOptions>(std::move(options));
  std::unique_lock lock(mutex_);
  if (has_standard_threads_) {
    throw Misuse(
        "configure() comes too late: cpu(), io() or the timers already have threads. Call it "
        "before "
        "their first use, or after shutdown()");
  }
  lock.unlock();
  if (has_cpu_) cpu_->resize(cpu_threads_for(given.get()));
  if (has_io_) io_->set_limit(io_threads_for(given.get()));
  lock.lock();
  std::swap(options_, given);
}

std::shared_ptr<const RuntimeOptions> Runtime::options() noexcept {
  const std::lock_guard lock(mutex_);
  return options_;
}

StealingPool& Runtime::cpu_pool() {
  if (has_cpu_.load(std::memory_order_acquire)) return *cpu_;
  auto pool =
      std::make_shared<StealingPool>(cpu_threads_for(options().get()), "cpu", ThreadKind::standard);
  const std::lock_guard making(making_mutex_);
  if (has_cpu_) return *cpu_;
  add(pool);
  cpu_ = std::move(pool);
  has_cpu_ = true;
  return *cpu_;
}

void Runtime::make_io() {
  if (has_io_.load(std::memory_order_acquire)) return;
  const std::size_t limit = io_threads_for(options().get());
  auto elastic = std::make_shared<ElasticPool>();
  auto io = std::make_shared<LimitedExecutor>(Dispatcher(elastic), limit, "io", true);
  const std::lock_guard making(making_mutex_);
  if (has_io_) return;
  add(elastic);
  elastic_ = std::move(elastic);
  io_ = std::move(io);
  has_io_ = true;
}

Dispatcher Runtime::cpu() {
  cpu_pool().start();
  return Dispatcher(cpu_);
}

Dispatcher Runtime::cpu_without_starting() {
  cpu_pool();
  return Dispatcher(cpu_);
}

Dispatcher Runtime::io() {
  if (has_lost_threads_) throw_threads_lost();
  make_io();
  return Dispatcher(io_);
}

Executor& Runtime::spare_threads() {
  make_io();
  return *elastic_;
}

void Runtime::add(const std::shared_ptr<ThreadOwner>& owner) {
  const std::lock_guard lock(mutex_);
  // None moves, since for_each_owner() may be under way.
  const auto unused =
      std::ranges::find_if(owners_, [](const auto& each) { return each.expired(); });
  (unused == owners_.end() ? owners_.emplace_back() : *unused) = owner;
}

void Runtime::adopt(std::shared_ptr<ThreadOwner> owner) {
  add(owner);
  const std::lock_guard lock(mutex_);
  adopted_.push_back(std::move(owner));
}

std::thread Runtime::start_thread(ThreadKind kind, std::string name, std::function<void()> body) {
  if (has_lost_threads_) throw_threads_lost();
  // A program that takes its signals with sigwait() may block them only later.
  std::optional<SignalsBlocked> inherited;
  if (kind == ThreadKind::upkeep) inherited.emplace();
  std::thread thread([this, kind, name = std::move(name), given = options(),
                      body = std::move(body)] { run_thread(kind, name, given.get(), body); });
  const std::lock_guard lock(mutex_);
  has_standard_threads_ |= kind == ThreadKind::standard || kind == ThreadKind::blocking;
  return thread;
}

void Runtime::run_thread(ThreadKind kind, const std::string& name, const RuntimeOptions* options,
                         const std::function<void()>& body) noexcept {
  name_this_thread(name);
  if (kind != ThreadKind::own_pool) use_cores_of_process();
  ThreadRecord& thread = this_thread_record();
  if (kind != ThreadKind::upkeep) {
    thread.kind = kind;
    thread.host = this;
    on_wake();
  }
  // The hook may use static objects, and no coroutine counts on such a thread.
  if (kind == ThreadKind::upkeep && is_active(Observer::exit)) options = nullptr;
  if (options && options->on_thread_start) call_and_report([&] { options->on_thread_start(name); });
  body();
  thread.is_awake = false;
  thread.has_returned = true;
}

void Runtime::on_new_thread() noexcept { watch_thread_for_exit(); }

void Runtime::on_long_run() noexcept { renew_exit_handler_if_due(); }

bool Runtime::Trimmer::step() noexcept { return process_state().depot.trim(); }

RuntimeLink::Reporter Runtime::reporter() noexcept {
  const std::lock_guard lock(mutex_);
  return reporter_;
}

RuntimeLink::Reporter Runtime::exchange_reporter(Reporter reporter) noexcept {
  const std::lock_guard lock(mutex_);
  return std::exchange(reporter_, std::move(reporter));
}

void Runtime::observe_dispatch(Coroutine& coroutine) noexcept {
  if (is_active(Observer::exit)) exit_pause_.note_dispatch(coroutine);
  diagnostics_.observe_dispatch(coroutine);
}

void Runtime::observe_turn(Coroutine& coroutine) noexcept {
  if (is_active(Observer::exit)) return exit_pause_.take_turn(coroutine, diagnostics_.observe_turn);
  diagnostics_.observe_turn(coroutine);
}

bool Runtime::return_paused(const TimerQueue& clock) noexcept {
  return is_active(Observer::exit) && exit_pause_.resume_on(clock);
}

}  // namespace detail

void configure(RuntimeOptions options) { detail::Runtime::get().configure(std::move(options)); }

}  // namespace galpi

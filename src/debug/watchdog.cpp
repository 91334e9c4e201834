#include <galpi/debug/watchdog.hpp>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <galpi/core/detail/observer.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/lifetime.hpp>

#include "core/thread_record.hpp"
#include "text.hpp"
#include "watched_turn.hpp"

namespace galpi {
namespace detail {
namespace {

constexpr int looks_per_limit = 4;

/// Turns under way. Threads spread over several of these, so as not to fight over one lock.
struct alignas(64) Turns {
  SpinLock lock;
  IntrusiveList<WatchedTurn> list;
};

constinit std::array<Turns, 64> all_turns;
constinit std::atomic<bool> has_watchdog{false};
// A child of fork() begins with empty lists, since most of their entries were on other stacks.
constinit unsigned forks_so_far = 0;

Turns& turns_of(unsigned thread) noexcept { return all_turns[thread % all_turns.size()]; }

constinit thread_local WatchedTurn* innermost_watched = nullptr;

void print(const Stall& stall) { std::fprintf(stderr, "galpi: %s\n", stall.describe().c_str()); }

}  // namespace

WatchedTurn::WatchedTurn(const Turn& turn) noexcept
    : turn_(turn),
      outer_(std::exchange(innermost_watched, this)),
      may_block_(may_block()),
      forks_before_(forks_so_far) {
  if (may_block_) return;
  Turns& turns = turns_of(thread_);
  const std::lock_guard lock(turns.lock);
  turns.list.push_back(*this);
}

WatchedTurn::~WatchedTurn() {
  innermost_watched = outer_;
  if (may_block_ || forks_before_ != forks_so_far) return;
  Turns& turns = turns_of(thread_);
  const std::lock_guard lock(turns.lock);
  turns.list.remove(*this);
}

// In virtual time nobody is kept waiting, and a test's own turn lasts while it advances the clock.
bool WatchedTurn::may_block() const noexcept {
  Executor& executor = *turn_.context.executor();
  if (executor.allows_blocking() || executor.timers().is_virtual()) return true;
  if (!executor.is_unconfined()) return false;
  return outer_ ? outer_->may_block_ : this_thread_record().kind == ThreadKind::blocking;
}

/// A Watchdog's thread. It lives as long as the Watchdog does, whatever shutdown() does.
class WatchdogThread final : public ThreadOwner {
 public:
  WatchdogThread(Duration limit, Watchdog::Reporter reporter)
      : limit_(limit.nanoseconds()), reporter_(std::move(reporter)) {}

  void start() {
    thread_ =
        ThreadHost::current().start_thread(ThreadKind::upkeep, "galpi watchdog", [this] { run(); });
  }

  void stop() noexcept {
    {
      const std::lock_guard lock(mutex_);
      is_stopped_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) thread_.join();
    reporter_ = nullptr;
  }

 private:
  bool join_threads() noexcept override { return false; }

  bool forget_threads() noexcept override {
    start_afresh(mutex_, changed_, thread_);
    for (Turns& turns : all_turns) start_afresh(turns);
    ++forks_so_far;
    set_observer(Observer::watchdog, false);
    return true;
  }

  void run() {
    while (sleep()) {
      for (Stall& stall : new_stalls()) {
        const auto report = [&] {
          stall.dispatcher = stall.context.executor()->name();
          reporter_(stall);
        };
        call_and_report(report, stall.context);
      }
    }
  }

  // Returns false when it is time to stop.
  bool sleep() {
    std::unique_lock lock(mutex_);
    return !changed_.wait_for(lock, limit_ / looks_per_limit, [this] { return is_stopped_; });
  }

  [[nodiscard]] std::vector<Stall> new_stalls() const {
    const Instant now = std::chrono::steady_clock::now();
    std::vector<Stall> stalls;
    for (Turns& turns : all_turns) {
      const std::lock_guard lock(turns.lock);
      // Backwards, so that a turn comes before those in which it is nested.
      for (WatchedTurn* each = turns.list.back(); each; each = turns.list.before(*each)) {
        const Turn& turn = each->turn_;
        if (!is_to_blame(*each, now - turn.began)) continue;
        stalls.push_back({turn.context, turn.launched_at, turn.resumed_at, now - turn.began});
      }
    }
    return stalls;
  }

  // Under the lock of its list. An outer turn is overdue a moment before the one that holds it up,
  // so it gets the benefit of the doubt while that one is halfway there.
  [[nodiscard]] bool is_to_blame(WatchedTurn& turn, std::chrono::nanoseconds length) const {
    const bool is_excused = std::exchange(turn.is_excused_, false);
    if (length <= limit_ / 2) return false;
    const bool is_new = length > limit_ && !is_excused && !std::exchange(turn.is_reported_, true);
    for (WatchedTurn* outer = turn.outer_; outer; outer = outer->outer_) {
      outer->is_excused_ = true;
      outer->is_reported_ = outer->is_reported_ || is_new;
    }
    return is_new;
  }

  std::chrono::nanoseconds limit_;
  Watchdog::Reporter reporter_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_stopped_ = false;
  std::thread thread_;
};

}  // namespace detail

std::string Stall::describe() const {
  const std::string* const name = detail::name_in(context);
  std::string text = name ? "coroutine " + detail::in_quotes(*name) : "an unnamed coroutine";
  if (launched_at.line() != 0) text += " from " + detail::place_of(launched_at);
  text += " has kept a thread";
  if (!dispatcher.empty()) text += " of " + dispatcher;
  text += " for " + to_string(std::chrono::floor<std::chrono::milliseconds>(length));
  text += resumed_at.line() == 0 ? " since it began"
                                 : " since it resumed at " + detail::place_of(resumed_at);
  return text + ". Move blocking calls to dispatchers::io(), and yield() in long loops";
}

Watchdog::Watchdog(Duration limit, Reporter reporter) {
  if (limit.nanoseconds() < std::chrono::milliseconds(1)) {
    throw Misuse("a Watchdog needs a limit of at least 1 ms, but was given " + to_string(limit));
  }
  if (detail::has_watchdog.exchange(true)) {
    throw Misuse("another Watchdog is alive, and one watches the whole process; destroy it first");
  }
  try {
    thread_ = std::make_shared<detail::WatchdogThread>(
        limit, reporter ? std::move(reporter) : detail::print);
    detail::ThreadHost::current().add(thread_);
    thread_->start();
  } catch (...) {
    detail::has_watchdog = false;
    throw;
  }
  detail::set_observer(detail::Observer::watchdog, true);
}

Watchdog::~Watchdog() {
  detail::set_observer(detail::Observer::watchdog, false);
  thread_->stop();
  detail::has_watchdog = false;
}

}  // namespace galpi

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
#include <galpi/core/unhandled.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/lifetime.hpp>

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

// Views and single threads are named after their dispatcher. Asking cpu() itself would start it.
bool must_not_block(const Executor& executor) {
  const std::string name = executor.name();
  if (name == "cpu" || name.starts_with("cpu limited") || name.starts_with("cpu thread")) {
    return true;
  }
  try {
    const Dispatcher main = dispatchers::main();
    return &executor == &main.executor() || name.starts_with(main.name() + " limited") ||
           name.starts_with(main.name() + " (immediate)");
  } catch (const Misuse&) {
    return false;  // It is not bound.
  }
}

void print(const Stall& stall) { std::fprintf(stderr, "galpi: %s\n", stall.describe().c_str()); }

}  // namespace

WatchedTurn::WatchedTurn(const Turn& turn) noexcept : turn_(turn), forks_before_(forks_so_far) {
  Turns& turns = turns_of(thread_);
  const std::lock_guard lock(turns.lock);
  turns.list.push_back(*this);
}

WatchedTurn::~WatchedTurn() {
  if (forks_before_ != forks_so_far) return;
  Turns& turns = turns_of(thread_);
  const std::lock_guard lock(turns.lock);
  turns.list.remove(*this);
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
      for (const Stall& stall : new_stalls()) {
        if (!must_not_block(*stall.context.executor())) continue;
        call_and_report([&] { reporter_(stall); }, stall.context);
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
      for (WatchedTurn* each = turns.list.front(); each; each = turns.list.after(*each)) {
        const Turn& turn = each->turn_;
        if (now - turn.began <= limit_ || std::exchange(each->is_reported_, true)) continue;
        stalls.push_back({turn.context, turn.launched_at, turn.resumed_at, now - turn.began});
      }
    }
    return stalls;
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
  if (const Executor* executor = context.executor()) text += " of " + executor->name();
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

#include "round.hpp"

#include <array>
#include <future>
#include <list>
#include <optional>
#include <random>
#include <thread>

#include <galpi/core/timers.hpp>
#include <galpi/debug/dump.hpp>
#include <galpi/dispatch/thread_pool.hpp>
#include <galpi/job/owned_scope.hpp>

#include "watched_world.hpp"

namespace soak {
namespace {

using namespace std::chrono_literals;
using galpi::Dispatcher;
using galpi::Job;
using Clock = std::chrono::steady_clock;

constexpr std::size_t driver_count = 6;
constexpr int runs_per_driver = 8;
constexpr std::size_t fewest_threads = 2;
constexpr std::size_t most_threads = 32;

// From timers that are due at once, to ones between which the workers fall asleep.
constexpr std::array<std::chrono::nanoseconds, 4> millisecond_lengths{10ns, 500ns, 3us, 15us};

// This stands in for the format's deadline, so that a slow build gets as far as a fast one.
constexpr int quiet_looks_before_deadline = 200;
constexpr std::size_t most_microseconds_between_looks = 300;
constexpr std::size_t most_ops_between_cancels = 50;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t seed() { return engine_(); }
  std::size_t below(std::size_t limit) { return engine_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  auto& among(auto& items) { return items[below(items.size())]; }

 private:
  std::mt19937_64 engine_;
};

Job random_descendant(Job job, Dice& dice) {
  for (;;) {
    const std::vector<Job> children = job.children();
    if (children.empty()) return job;
    job = dice.among(children);
    if (dice.one_in(3)) return job;
  }
}

/// It runs unconfined jobs, and may still be in one's last callback when the root has completed.
class SharedTimerThread final : private galpi::Timer {
 public:
  void wait_for_its_turn() {
    const std::future<void> fired = fired_.get_future();
    if (start(galpi::dispatchers::unconfined().executor().timers(), 1ns)) fired.wait();
  }

 private:
  void fire(galpi::HeldLock& /*lock*/, bool /*closed*/) noexcept override {
    std::promise<void>(std::move(fired_)).set_value();
  }

  std::promise<void> fired_;
};

class Round {
 public:
  Round(std::size_t threads, std::chrono::seconds patience, Totals& totals)
      : threads_(threads), patience_(patience), totals_(totals), pool_(threads, "main") {}

  /// The work of one outside thread.
  void drive(const std::vector<Program>& programs, Dice dice) {
    for (int count = 0; count < runs_per_driver; ++count) run(dice.among(programs), dice);
  }

  void close_and_check() {
    pool_.close();
    second_pool_.close();
    SharedTimerThread().wait_for_its_turn();
    for (WatchedWorld& world : worlds_) world.check_released();
    if (const std::string dump = galpi::dump_coroutines(); dump != "no coroutines\n") {
      worlds_.back().refuse("this program or one beside it left jobs behind:\n" + dump);
    }
  }

 private:
  Dispatcher other_dispatcher(Dice& dice) const {
    const Dispatcher main = pool_.dispatcher();
    const std::array choices{second_pool_.dispatcher(), main.limited_parallelism(1 + dice.below(2)),
                             *main.single_thread(), galpi::dispatchers::unconfined()};
    return dice.among(choices);
  }

  WatchedWorld& make_world(const Program& program, Dice& dice) {
    Setting setting{.main = pool_.dispatcher(),
                    .other = other_dispatcher(dice),
                    .millisecond = dice.among(millisecond_lengths),
                    .watches_jobs = !dice.one_in(3),
                    .blocks = dice.one_in(2),
                    .has_groups = dice.one_in(2)};
    const std::lock_guard lock(mutex_);
    return worlds_.emplace_back(program.name + " on " + std::to_string(threads_) + " threads",
                                std::move(setting));
  }

  void run(const Program& program, Dice& dice) {
    WatchedWorld& world = make_world(program, dice);
    const Env env = world.root_env();
    galpi::CoroutineScope scope(world.main() + error_handler(env));
    const auto root = scope.async(galpi::CoroutineStart::lazy, run_for_value(env, program.node));
    world.bind("root", root);
    root.start();
    interfere(world, root, dice);
    await_end(world, root);
    world.check_ended();
    const galpi::Result<> outcome = *root.outcome();
    // Describing an error refuses one that no program can cause.
    const std::string ending = env.describe(outcome);
    auto& unsuccessful = ending == "cancelled" ? totals_.cancelled : totals_.failed;
    ++(outcome.is_success() ? totals_.completed : unsuccessful);
    totals_.ops += world.ops_run();
    totals_.blocking_ops += world.blocking_ops();
    totals_.groups += world.groups();
  }

  // Returns with the root completed or cancelled.
  void interfere(const WatchedWorld& world, const Job& root, Dice& dice) {
    std::size_t cancels_left = dice.below(4);
    std::int64_t cancels = 0;
    Long ops_seen = 0;
    const auto pause = [&] { return static_cast<Long>(dice.below(most_ops_between_cancels)); };
    Long next_cancel = pause();
    for (int quiet_looks = 0; !root.is_completed();) {
      const Long ops = world.ops_run();
      quiet_looks = std::exchange(ops_seen, ops) == ops && ops > 0 ? quiet_looks + 1 : 0;
      if (quiet_looks == quiet_looks_before_deadline || world.may_loop_for_ever()) break;
      if (cancels_left > 0 && ops >= next_cancel) {
        next_cancel = ops + pause();
        --cancels_left;
        cancels += random_descendant(root, dice).cancel() ? 1 : 0;
      }
      std::this_thread::sleep_for(1us * dice.below(most_microseconds_between_looks));
    }
    totals_.outside_cancels += cancels + (root.cancel() ? 1 : 0);
  }

  void await_end(const WatchedWorld& world, const Job& root) const {
    for (const auto limit = Clock::now() + patience_; !root.is_completed();) {
      if (Clock::now() > limit) {
        world.refuse("the cancelled root does not end:\n" + galpi::dump_coroutines());
      }
      std::this_thread::sleep_for(200us);
    }
  }

  const std::size_t threads_;
  const std::chrono::seconds patience_;
  Totals& totals_;
  std::mutex mutex_;
  std::list<WatchedWorld> worlds_;
  galpi::ThreadPool pool_;
  galpi::ThreadPool second_pool_{fewest_threads, "other"};
};

void dump_until(const std::atomic<bool>& stop, Totals& totals) {
  std::int64_t dumps = 0;
  for (; !stop; ++dumps) {
    const auto format = dumps % 2 == 0 ? galpi::DumpFormat::text : galpi::DumpFormat::json;
    static_cast<void>(galpi::dump_coroutines({.format = format}));
    std::this_thread::sleep_for(50us);
  }
  totals.dumps += dumps;
}

}  // namespace

void run_round(const std::vector<Program>& programs, std::uint64_t seed,
               std::chrono::seconds patience, Totals& totals) {
  Dice dice(seed);
  // Small pools more often, since their workers meet more.
  const std::size_t most = dice.one_in(2) ? 4 : most_threads;
  Round round(fewest_threads + dice.below(most - fewest_threads + 1), patience, totals);
  std::atomic<bool> is_over{false};
  std::optional<std::thread> dumper;
  if (dice.one_in(3)) dumper.emplace([&] { dump_until(is_over, totals); });
  std::array<std::thread, driver_count> drivers;
  for (std::thread& driver : drivers) {
    driver = std::thread([&, own_seed = dice.seed()] { round.drive(programs, Dice(own_seed)); });
  }
  for (std::thread& driver : drivers) driver.join();
  is_over = true;
  if (dumper) dumper->join();
  round.close_and_check();
}

}  // namespace soak

// galpi-trace: runs conformance programs on galpi's public API, and prints their traces.

#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/galpi.hpp>

#include "scheduler.hpp"
#include "world.hpp"

namespace trace {
namespace {

constexpr auto deadline_time = std::chrono::milliseconds(10'000);

struct Line {
  Long time;
  std::string who;
  std::string text;
};

/// A run on the format's scheduler, which keeps a trace.
class TracedWorld final : public World {
 public:
  using World::World;
  ~TracedWorld() override { forget_names(); }

  [[nodiscard]] const galpi::Dispatcher& main() const override { return scheduler.main(); }
  [[nodiscard]] const galpi::Dispatcher& other() const override { return scheduler.other(); }
  [[nodiscard]] std::string running_on() const override { return scheduler.running_on(); }
  [[nodiscard]] galpi::Duration length_of(Long milliseconds) const override {
    return std::chrono::milliseconds(milliseconds);
  }
  void log(const std::string& who, std::string text) override {
    trace.push_back({scheduler.milliseconds(), who, std::move(text)});
  }

  Scheduler scheduler{*this};
  std::vector<Line> trace;
};

class Deadline final : private galpi::Timer {
 public:
  Deadline(Scheduler& scheduler, Env env, galpi::Job root)
      : env_(std::move(env)), root_(std::move(root)) {
    if (!start(scheduler.timers(), deadline_time)) env_.world->refuse("the scheduler is closed");
  }
  ~Deadline() { stop(); }

 private:
  void fire(galpi::HeldLock& lock, bool /*closed*/) noexcept override {
    lock.release();
    env_.log("deadline");
    root_.cancel();
  }

  Env env_;
  galpi::Job root_;
};

void print_trace(const Node& program, const std::string& place, BlockRunner block_runner) {
  const std::string& name = program.text("name");
  TracedWorld world(place, block_runner);
  const Env env{.world = &world, .who = "root"};
  galpi::CoroutineScope scope(world.main() + error_handler(env));
  const galpi::Deferred<Long> root = scope.async(run_for_value(env, program));
  world.bind("root", root);
  const Deadline deadline(world.scheduler, env, root);
  root.join_blocking();
  env.log(env.describe(*root.outcome()));
  std::cout << "== " << name << '\n';
  for (const Line& line : world.trace) {
    std::cout << line.time << ' ' << line.who << ' ' << line.text << '\n';
  }
}

}  // namespace
}  // namespace trace

int main(int argc, char** argv) {
  const bool in_fibers = argc > 1 && std::string_view(argv[1]) == "--fibers";
  if (argc != (in_fibers ? 3 : 2) || argv[argc - 1][0] == '-') {
    std::cerr << "usage: galpi-trace [--fibers] PROGRAMS.jsonl\n";
    return 2;
  }
  trace::BlockRunner block_runner = trace::run_block_in_task;
  if (in_fibers) {
#ifdef GALPI_TRACE_HAS_FIBERS
    block_runner = trace::run_block_in_fiber;
#else
    std::cerr << "galpi-trace: --fibers needs galpi::fiber, which this build leaves out\n";
    return 2;
#endif
  }
  // Programs leave failed asyncs unawaited on purpose, and traces do not show that.
  galpi::set_unhandled_error_reporter([](const galpi::UnhandledError& /*report*/) {});
  const auto print = [&](const trace::Node& program, const std::string& place) {
    trace::print_trace(program, place, block_runner);
  };
  return trace::read_programs(argv[argc - 1], print) ? 0 : 2;
}

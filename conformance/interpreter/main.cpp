// galpi-trace: runs conformance programs on galpi's public API, and prints their traces.

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <tuple>

#include <galpi/galpi.hpp>

#include "world.hpp"

namespace trace {
namespace {

constexpr auto deadline_time = std::chrono::milliseconds(10'000);
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

class Deadline final : private galpi::Timer {
 public:
  Deadline(Env env, galpi::Job root) : env_(std::move(env)), root_(std::move(root)) {
    if (!start(env_.world->scheduler, deadline_time)) env_.world->refuse("the scheduler is closed");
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

galpi::Task<Long> run_root(Env env, const Node& program) {
  co_await run_block(env, program);
  co_return 0;
}

void print_trace(const Node& program, const std::string& place, BlockRunner block_runner) {
  const std::string& name = program.text("name");
  const bool is_sorted = program.text("tier") == "flows";
  World world;
  world.place = place;
  world.block_runner = block_runner;
  const Env env{.world = &world, .who = "root"};
  galpi::CoroutineScope scope(world.scheduler.main() + error_handler(env));
  const galpi::Deferred<Long> root = scope.async(run_root(env, program));
  world.names["root"] = root;
  const Deadline deadline(env, root);
  while (!root.is_completed()) {
    if (!world.scheduler.step()) world.refuse("a non-cancellable block waits for ever");
  }
  if (is_sorted) {
    world.trace.sort([](const Line& left, const Line& right) {
      return std::tie(left.time, left.who) < std::tie(right.time, right.who);
    });
  }
  env.log(env.describe(*root.outcome()));
  std::cout << "== " << name << '\n';
  for (const Line& line : world.trace) {
    std::cout << line.time << ' ' << line.who << ' ' << line.text << '\n';
  }
}

int print_traces(const std::string& path, BlockRunner block_runner) {
  std::ifstream file(path);
  std::size_t number = 0;
  for (std::string line; std::getline(file, line);) {
    const std::string place = path + ':' + std::to_string(++number);
    if (line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    try {
      print_trace(parse_program(line), place, block_runner);
    } catch (const InvalidProgram& invalid) {
      std::cerr << place << ": " << invalid.what() << '\n';
      return 2;
    }
  }
  if (file.eof()) return 0;
  std::cerr << "galpi-trace: cannot read " << path << ": " << std::strerror(errno) << '\n';
  return 2;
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
  return trace::print_traces(argv[argc - 1], block_runner);
}

// galpi-soak: runs conformance programs on real pools, and checks what holds in every order.

#include <charconv>
#include <iostream>
#include <optional>
#include <random>
#include <string_view>

#include <galpi/core/unhandled.hpp>
#include <galpi/runtime/runtime.hpp>

#include "round.hpp"

namespace {

std::optional<std::uint32_t> to_number(std::string_view text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

int explain_usage() {
  std::cerr << "usage: galpi-soak SEED SECONDS PATIENCE_SECONDS PROGRAMS.jsonl\n";
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return explain_usage();
  const auto seed = to_number(argv[1]);
  const auto seconds = to_number(argv[2]);
  const auto patience = to_number(argv[3]);
  if (!seed || !seconds || !patience) return explain_usage();

  std::vector<soak::Program> programs;
  const auto keep = [&](trace::Node program, const std::string& /*place*/) {
    std::string name = program.text("name");
    programs.push_back({std::move(program), std::move(name)});
  };
  if (!trace::read_programs(argv[4], keep)) return 2;
  if (programs.empty()) {
    std::cerr << argv[4] << " holds no program\n";
    return 2;
  }

  // Programs leave failed asyncs unawaited on purpose.
  galpi::set_unhandled_error_reporter([](const galpi::UnhandledError& /*report*/) {});
  std::mt19937_64 seeds(*seed);
  soak::Totals totals;
  std::int64_t pools = 0;
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(*seconds);
  do {
    soak::run_round(programs, seeds(), std::chrono::seconds(*patience), totals);
    ++pools;
  } while (std::chrono::steady_clock::now() < end);
  // Once the system has reused a thread's id, LeakSanitizer takes that thread's memory for a leak.
  galpi::shutdown();
  std::cout << totals.completed + totals.failed + totals.cancelled << " runs passed on " << pools
            << " pools: " << totals.completed << " completed, " << totals.failed << " failed, "
            << totals.cancelled << " cancelled; " << totals.ops << " ops, " << totals.blocking_ops
            << " owned scopes and blocking calls, " << totals.groups << " nests of when_all, "
            << totals.outside_cancels << " cancels from outside, " << totals.dumps << " dumps\n";
}

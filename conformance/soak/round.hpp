#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "../interpreter/program.hpp"

namespace soak {

struct Program {
  trace::Node node;
  std::string name;
};

struct Totals {
  std::atomic<std::int64_t> completed{0};
  std::atomic<std::int64_t> failed{0};
  std::atomic<std::int64_t> cancelled{0};
  std::atomic<std::int64_t> ops{0};
  std::atomic<std::int64_t> blocking_ops{0};
  std::atomic<std::int64_t> groups{0};
  std::atomic<std::int64_t> outside_cancels{0};
  std::atomic<std::int64_t> dumps{0};
};

/// Starts a pool, runs some of `programs` on it side by side while outside threads cancel their
/// jobs, and closes it. A cancelled program has `patience` to end in. If a check fails, this says
/// which and ends the process.
void run_round(const std::vector<Program>& programs, std::uint64_t seed,
               std::chrono::seconds patience, Totals& totals);

}  // namespace soak

// What metrics, the watchdog, a trace and a dump cost. Each workload has a process of its own.

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "workload.hpp"

namespace bench {
namespace {

using namespace galpi;
using namespace std::chrono_literals;

double measure(std::string_view name) {
  return std::ranges::find(workloads(), name, &peer::Workload::name)->measure();
}

double with_metrics(std::string_view name) {
  static_cast<void>(runtime_metrics());
  return measure(name);
}

double with_watchdog(std::string_view name) {
  const Watchdog watchdog(1s);
  return measure(name);
}

// galpi reads GALPI_TRACE at its first use, so this must come before that.
class TraceFile {
 public:
  TraceFile() {
    std::string name = std::filesystem::temp_directory_path() / "galpi-trace-XXXXXX";
    peer::require(close(mkstemp(name.data())) == 0, "mkstemp");
    peer::require(setenv("GALPI_TRACE", name.c_str(), 1) == 0, "setenv");
    path_ = name;
  }
  TraceFile(const TraceFile&) = delete;
  TraceFile& operator=(const TraceFile&) = delete;
  ~TraceFile() { std::filesystem::remove(path_); }

  [[nodiscard]] double size() const {
    return static_cast<double>(std::filesystem::file_size(path_));
  }

 private:
  std::filesystem::path path_;
};

constexpr Long traced_turns = 100'000;

double yield_traced() {
  const TraceFile file;
  const double time = on_one_thread(traced_turns, traced_turns, yields);
  peer::require(file.size() > traced_turns, "the trace is written");
  return time;
}

double trace_size() {
  const TraceFile file;
  peer::require(run_blocking(yields(traced_turns)) == traced_turns, "checksum");
  return file.size() / traced_turns;
}

double dump(Long count) {
  return run_blocking([count](Scope& scope) -> Task<double> {
    for (Long i = 0; i < count; ++i) scope.launch([]() -> Task<> { co_await delay(1h); });
    co_await yield();
    const std::string entry = std::to_string(count) + " x coroutine";
    const double time = peer::best(count, count, [&] {
      return dump_coroutines().find(entry) == std::string::npos ? 0 : count;
    });
    scope.job().cancel_children();
    co_return time;
  });
}

const Register debugging_workloads{
    {"yield_metered", "ns/yield", [] { return with_metrics("yield"); }},
    {"spawn_metered", "ns/child", [] { return with_metrics("spawn"); }},
    {"pingpong_metered", "ns/trip", [] { return with_metrics("pingpong_1t"); }},
    {"skynet_metered", "ns/task", [] { return with_metrics("skynet_1t"); }},
    {"yield_watched", "ns/yield", [] { return with_watchdog("yield"); }},
    {"yield_traced", "ns/yield", yield_traced},
    {"trace_size", "bytes", trace_size},
    {"dump", "ns/coroutine", [] { return dump(100'000); }},
};

}  // namespace
}  // namespace bench

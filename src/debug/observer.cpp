// The hooks that the resume loop calls, and what starts with every program.

#include "observer.hpp"

#include <cstdlib>
#include <optional>

#include <galpi/core/detail/observer.hpp>
#include <galpi/debug/dump.hpp>
#include <galpi/job/detail/job_node.hpp>

#include "gdb_layout.hpp"
#include "patrol.hpp"
#include "trace.hpp"

namespace galpi::detail {
namespace {

constinit std::atomic<Trace*> trace{nullptr};
constinit std::atomic<bool> has_watchdog{false};

const char* trace_path() noexcept {
#ifdef __GLIBC__
  return secure_getenv("GALPI_TRACE");  // A setuid program must not write where its caller says.
#else
  return std::getenv("GALPI_TRACE");
#endif
}

bool start_with_program() {
  keep_gdb_layout();
  const char* const path = trace_path();
  if (!path || *path == '\0') return false;
  trace = Trace::open(path);
  if (!trace) return false;
  std::atexit([] { trace.load()->close(); });
  is_observed = true;
  return true;
}

[[maybe_unused]] const bool is_traced = start_with_program();

}  // namespace

constinit std::atomic<bool> is_observed{false};

Turn::Turn(const Coroutine& coroutine) noexcept : context(coroutine.context()) {
  if (coroutine.is_job()) launched_at = static_cast<const JobNode&>(coroutine).launched_at();
  if (const Frame* frame = coroutine.innermost_frame()) resumed_at = frame->location();
}

unsigned this_thread_number() noexcept {
  static constinit std::atomic<unsigned> threads{0};
  static constinit thread_local unsigned number = 0;
  if (number == 0) number = ++threads;
  return number;
}

void observe_for_watchdog(bool on) noexcept {
  has_watchdog = on;
  is_observed = on || trace;
}

std::string dump_for_report() { return dump_coroutines(); }

void observe_dispatch(const Coroutine& coroutine) noexcept {
  if (Trace* const timeline = trace) timeline->begin_arrow(&coroutine);
}

void observe_run(Coroutine& coroutine) noexcept {
  const Turn turn(coroutine);
  std::optional<WatchedTurn> watched;
  if (has_watchdog) watched.emplace(turn);
  Trace* const timeline = trace;
  if (timeline) timeline->begin_slice(turn, &coroutine);
  coroutine.run_turn();
  if (timeline) timeline->end_slice();
}

}  // namespace galpi::detail

// What the runtime calls for the trace, the watchdog and the metrics.

#include "observer.hpp"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <new>
#include <optional>

#include <galpi/core/detail/observer.hpp>
#include <galpi/job/detail/job_node.hpp>

#include "gdb_layout.hpp"
#include "meters.hpp"
#include "platform/process.hpp"
#include "trace.hpp"
#include "watched_turn.hpp"

namespace galpi::detail {
namespace {

constinit std::atomic<Trace*> trace{nullptr};

void trace_and_watch_turn(Coroutine& coroutine) noexcept {
  const Turn turn(coroutine);
  std::optional<WatchedTurn> watched;
  if (is_active(Observer::watchdog)) watched.emplace(turn);
  Trace* const timeline = trace;
  if (timeline) timeline->begin_slice(turn, &coroutine);
  coroutine.run_turn();
  if (timeline) timeline->end_slice();
}

}  // namespace

void start_diagnostics(ThreadHost& host) noexcept try {
  keep_gdb_layout();
  const char* const path = trusted_environment("GALPI_TRACE");
  if (!path || *path == '\0') return;
  const std::shared_ptr<Trace> opened = Trace::open(path);
  if (!opened) return;
  host.adopt(opened);
  trace = opened.get();
  std::atexit([] { trace.load()->close(); });
  set_observer(Observer::trace, true);
} catch (const std::bad_alloc&) {
  std::fputs("galpi: there is no memory for GALPI_TRACE. Going on without a trace\n", stderr);
}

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

void record_dispatch(Coroutine& coroutine) noexcept {
  if (Trace* const timeline = trace) timeline->begin_arrow(&coroutine);
  if (Meters* const meters = Meters::existing()) meters->note_dispatch(coroutine);
}

void record_turn(Coroutine& coroutine) noexcept {
  Meters* const meters = Meters::existing();
  if (!meters) return trace_and_watch_turn(coroutine);
  const MeteredTurn metered(*meters, coroutine);
  if (trace.load() || is_active(Observer::watchdog)) return trace_and_watch_turn(coroutine);
  coroutine.run_turn();
}

}  // namespace galpi::detail

// Reading coroutines that other threads may be about to run. Frames hold still in two cases:
//
//   parked             while the coroutine is pinned, since nobody can claim its wait
//   awaiting a scope   while that scope cannot leave its parent, or the roots, to resume it; or
//   while
//                      the code that reads runs inside that scope
//
// Of any other coroutine, only what is atomic or fixed at its launch is read.

#include "snapshot.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/roots.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/support/place.hpp>

#include "core/process_state.hpp"
#include "core/user_code.hpp"

namespace galpi::detail {
namespace {

using Kind = CoroutineInfo::Kind;
using State = CoroutineInfo::State;

constexpr std::size_t most_calls_listed = 64;

void read_stack(const Coroutine& coroutine, CoroutineInfo& seen) {
  for (const Frame* frame = coroutine.innermost_frame(); frame; frame = frame->caller()) {
    if (seen.stack.size() == most_calls_listed) {
      ++seen.calls_left_out;
    } else if (!seen.stack.empty() && is_same_place(seen.stack.back().at, frame->location())) {
      ++seen.stack.back().repeats;
    } else {
      seen.stack.push_back({frame->location(), frame->is_fiber()});
    }
  }
}

void read_if_parked(Coroutine& coroutine, CoroutineInfo& seen) {
  if (!coroutine.wait_state().pin()) {
    if (Activation::is_running_here(coroutine)) seen.state = State::running;
    return;
  }
  const auto unpin = [](WaitState* state) { state->unpin(); };
  const std::unique_ptr<WaitState, decltype(unpin)> pinned(&coroutine.wait_state());
  // A source may be waiting for the pin under its lock, so nothing here may take a lock.
  const Waiter& waiter = *coroutine.waiter();
  seen.state = State::waiting;
  seen.awaited = waiter.describe();
  seen.holder = waiter.holder();
  seen.is_wait_external = waiter.is_external();
  read_stack(coroutine, seen);
}

bool is_around_caller(const JobNode& scope) {
  for (const Activation* entry = Activation::innermost(); entry; entry = entry->outer()) {
    const Coroutine* const running = entry->running();
    if (!running || !running->is_job()) continue;
    for (const auto* job = static_cast<const JobNode*>(running); job; job = job->parent()) {
      if (job == &scope) return true;
    }
  }
  return false;
}

CoroutineInfo unread(JobNode& job, std::size_t parent) {
  CoroutineInfo seen;
  seen.address = &job;
  seen.job = Ref<JobNode>::share(&job);
  seen.parent = parent;
  return seen;
}

void read_roots(Snapshot& snapshot) {
  Roots& roots = process_state().roots;
  std::vector<std::pair<Ref<JobNode>, std::size_t>> jobs;  // Each with its parent's index.
  std::unique_lock lock(roots.lock);
  std::unordered_map<const Coroutine*, std::size_t> jobless;
  for (FreeRoot* root = roots.jobless.front(); root; root = roots.jobless.after(*root)) {
    Coroutine& coroutine = root->coroutine();
    jobless.emplace(&coroutine, snapshot.size());
    CoroutineInfo& seen = snapshot.emplace_back();
    seen.address = &coroutine;
    seen.kind = Kind::jobless;
    seen.context = coroutine.context();
    seen.is_cancelling = coroutine.is_cancelling();
    read_if_parked(coroutine, seen);
  }
  for (JobNode* job = roots.jobs.front(); job; job = roots.jobs.after(*job)) {
    const auto caller = jobless.find(job->scope_caller());
    jobs.emplace_back(Ref<JobNode>::share(job),
                      caller == jobless.end() ? CoroutineInfo::no_parent : caller->second);
    if (caller == jobless.end()) continue;
    snapshot[caller->second].state = State::in_scope;
    read_stack(*caller->first, snapshot[caller->second]);
  }
  lock.unlock();
  for (const auto& [job, parent] : jobs) snapshot.push_back(unread(*job, parent));
}

State state_of(const JobNode& job) {
  if (job.is_completed()) return State::completing;
  if (job.is_body_done()) return State::joining;
  if (job.is_bodiless) return State::open;
  if (job.is_in_outer_scope()) return State::in_scope;
  return job.is_started() ? State::active : State::lazy;
}

// Returns its children, unread.
Snapshot read_job(CoroutineInfo& seen, std::size_t index) {
  JobNode& job = *seen.job;
  if (job.is_scope) seen.kind = Kind::scope;
  if (job.is_bodiless) seen.kind = Kind::owned_scope;
  seen.launched_at = job.launched_at();
  Snapshot found;
  std::vector<const JobNode*> scopes;
  for (const Ref<JobNode>& child : job.children(true)) {
    found.push_back(unread(*child, index));
    if (child->is_scope) scopes.push_back(child.get());
  }
  job.look_inside([&](const auto& /*children*/) {
    seen.state = state_of(job);
    seen.is_cancelling = job.is_cancelling();
    seen.cancel_reason = job.cancel_reason();
    if (seen.state != State::completing) seen.context = job.context();
    for (const JobNode* scope : scopes) {
      if (scope->has_left_parent() || scope->presence() == Presence::idle) continue;
      seen.state = State::in_scope;
      if (scope->presence() == Presence::steady || is_around_caller(*scope)) {
        return read_stack(job, seen);
      }
    }
  });
  if (seen.state == State::active) read_if_parked(job, seen);
  return found;
}

bool is_inside_galpi(const std::source_location& place) {
  return place.line() != 0 && !is_user_code(place);
}

// What galpi launches for a timeout or an operator is shown at the user's line that asked for it.
void keep_to_user_code(Snapshot& snapshot) {
  for (CoroutineInfo& seen : snapshot) {  // A parent comes before its children.
    std::erase_if(seen.stack, [](const SuspendedCall& call) { return is_inside_galpi(call.at); });
    if (seen.parent == CoroutineInfo::no_parent || !is_inside_galpi(seen.launched_at)) continue;
    const CoroutineInfo& parent = snapshot[seen.parent];
    const bool is_awaited = seen.kind == Kind::scope && !parent.stack.empty();
    seen.launched_at = is_awaited ? parent.stack.front().at : parent.launched_at;
  }
}

}  // namespace

Snapshot take_snapshot() {
  Snapshot snapshot;
  read_roots(snapshot);
  for (std::size_t index = 0; index < snapshot.size(); ++index) {
    if (!snapshot[index].job) continue;
    Snapshot children = read_job(snapshot[index], index);
    std::ranges::move(children, std::back_inserter(snapshot));
  }
  keep_to_user_code(snapshot);
  return snapshot;
}

}  // namespace galpi::detail

#include "standoff.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "core/process_state.hpp"

namespace galpi::detail {

Standoff::~Standoff() {
  if (!is_listed_) return;
  const std::lock_guard lock(process_state().standoffs_mutex);
  process_state().standoffs.remove(*this);
}

void Standoff::forget_executors() noexcept {
  const auto& standoffs = process_state().standoffs;
  // Each list is destroyed without the lock.
  for (bool has_found = true; std::exchange(has_found, false);) {
    std::vector<Context> wanted;
    const std::lock_guard lock(process_state().standoffs_mutex);
    for (Standoff* each = standoffs.front(); each && !has_found; each = standoffs.after(*each)) {
      std::swap(wanted, each->wanted_);
      has_found = !wanted.empty();
    }
  }
}

bool Standoff::wants_any(const Executors& executors) const noexcept {
  return std::ranges::find_first_of(wanted_, executors, {}, &Context::executor) != wanted_.end();
}

std::vector<const Standoff*> Standoff::waits_depended_on() const {
  const auto& standoffs = process_state().standoffs;
  std::vector<const Standoff*> reached{this};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const Standoff* other = standoffs.front(); other; other = standoffs.after(*other)) {
      if (reached[next]->wants_any(other->held_) &&
          std::ranges::find(reached, other) == reached.end()) {
        reached.push_back(other);
      }
    }
  }
  return reached;
}

// Executors are asked, and contexts destroyed, without the lock: both can be users' code.
Jobs Standoff::jobs_held_up(std::vector<Context> wanted, const ThreadAccess& access) {
  if (wanted.empty() && !is_listed_) return {};
  auto& standoffs = process_state().standoffs;
  std::vector<Context> wanted_by_any;
  std::unique_lock lock(process_state().standoffs_mutex);
  std::swap(wanted_, wanted);
  if (!std::exchange(is_listed_, true)) standoffs.push_back(*this);
  for (const Standoff* other = standoffs.front(); other; other = standoffs.after(*other)) {
    for (const Context& context : other->wanted_) {
      if (std::ranges::count(wanted_by_any, context.executor(), &Context::executor) == 0) {
        wanted_by_any.push_back(context);
      }
    }
  }
  lock.unlock();

  Executors held;
  for (const Context& context : wanted_by_any) {
    if (access.ask(*context.executor()) >= Access::direct) held.push_back(context.executor());
  }

  Jobs jobs;
  lock.lock();
  held_ = std::move(held);
  if (held_.empty()) return jobs;
  for (const Standoff* other : waits_depended_on()) {
    if (other->wants_any(held_)) jobs.push_back(Ref<JobNode>::share(&other->awaited_));
  }
  return jobs;
}

}  // namespace galpi::detail

// Saying where a job waits. Its frames hold still while it is parked and pinned, and while a scope
// that it awaits cannot leave it.

#include <algorithm>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

#include <galpi/core/waiter.hpp>
#include <galpi/job/job.hpp>
#include <galpi/support/place.hpp>

#include "core/user_code.hpp"

namespace galpi {
namespace detail {
namespace {

constexpr std::size_t most_places_told = 4;

// These bound the time under a job's lock.
constexpr std::size_t most_frames_read = 64;
constexpr std::size_t most_children_searched = 256;

/// The innermost places in users' code, which it is given from the outside in.
class WaitPlaces {
 public:
  WaitPlaces() { places_.reserve(2 * most_places_told); }

  void add_launch(const JobNode& job) noexcept {
    std::size_t added = 0;
    insert(job.launched_at(), added);
    places_.resize(std::min(places_.size(), most_places_told));
  }

  void add_frames(const Coroutine& coroutine) noexcept {
    std::size_t added = 0;
    const Frame* frame = coroutine.innermost_frame();
    for (std::size_t read = 0; frame && read < most_frames_read; ++read, frame = frame->caller()) {
      insert(frame->location(), added);
    }
    places_.resize(std::min(places_.size(), most_places_told));
  }

  [[nodiscard]] bool empty() const noexcept { return places_.empty(); }

  [[nodiscard]] std::string describe() const {
    std::string text;
    for (const std::source_location& place : places_) {
      text += (text.empty() ? "" : ", called from ") + place_of(place);
    }
    return text;
  }

  /// `wait` and the places. A wait for a job may have named the first already, as its launch.
  [[nodiscard]] std::string describe_after(const std::string& wait) const {
    if (empty()) return wait;
    const std::string first = " at " + place_of(places_.front());
    const std::size_t repeated = wait.ends_with(first) ? first.size() : 0;
    return wait.substr(0, wait.size() - repeated) + " at " + describe();
  }

 private:
  void insert(const std::source_location& place, std::size_t& added) noexcept {
    const auto is_repeat = [&](const auto& known) { return is_same_place(known, place); };
    if (added == most_places_told || !is_user_code(place)) return;
    if (std::ranges::any_of(places_, is_repeat)) return;
    places_.insert(places_.begin() + static_cast<std::ptrdiff_t>(added++), place);
  }

  std::vector<std::source_location> places_;  // Innermost first. It never grows past its room.
};

// An awaited scope is among the newest children, unless its body has launched many beside it.
JobNode* find_awaited(const JobNode& job, const IntrusiveList<JobNode>& children) noexcept {
  const bool awaits_any = job.is_body_done();
  JobNode* child = awaits_any ? children.front() : children.back();
  for (std::size_t searched = 0; child && searched < most_children_searched; ++searched) {
    const bool is_at_work = child->presence() != Presence::idle && !child->is_completed();
    if (is_at_work && (awaits_any || child->is_scope)) return child;
    child = awaits_any ? children.after(*child) : children.before(*child);
  }
  return nullptr;
}

// Empty unless it is parked.
std::string describe_if_parked(JobNode& job, WaitPlaces& places) {
  if (!job.wait_state().pin()) return {};
  const auto unpin = [](WaitState* state) { state->unpin(); };
  const std::unique_ptr<WaitState, decltype(unpin)> pinned(&job.wait_state());
  places.add_frames(job);
  return "waiting for " + job.waiter()->describe();
}

}  // namespace
}  // namespace detail

std::string Job::describe_wait() const {
  detail::WaitPlaces places;
  for (detail::Ref<detail::JobNode> job = share();;) {
    if (const std::string wait = describe_if_parked(*job, places); !wait.empty()) {
      return places.describe_after(wait);
    }
    detail::Ref<detail::JobNode> inner;
    job->look_inside([&](const auto& children) {
      inner = detail::Ref<detail::JobNode>::share(detail::find_awaited(*job, children));
      if (!inner) return;
      if (!inner->is_scope || job->is_body_done()) return places.add_launch(*inner);
      if (inner->presence() == detail::Presence::steady) places.add_frames(*job);
    });
    if (!inner) {
      if (job->is_body_done() || job->is_bodiless || !job->is_started()) return {};
      // Busy work is queued too whenever it gives way, which is when a loop's timer can fire.
      const std::string doing = job->is_queued() ? "running or queued for a thread" : "running";
      return places.empty() ? doing : doing + " in the call at " + places.describe();
    }
    job = std::move(inner);
  }
}

}  // namespace galpi

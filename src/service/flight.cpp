#include <galpi/service/detail/flight.hpp>

#include <algorithm>
#include <mutex>
#include <unordered_set>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/platform/spin_lock.hpp>

namespace galpi::detail {
namespace {

/// The shared call that a coroutine is part of.
struct InFlight : ContextElement {
  explicit InFlight(std::weak_ptr<Flight> innermost) noexcept : flight(std::move(innermost)) {}

  std::weak_ptr<Flight> flight;
};

// A cycle may lead through several SingleFlights. Only calls that ask for other calls take this.
constinit SpinLock flight_dependencies_lock;

}  // namespace

Flight::Dependency::Dependency(const Context& caller, std::shared_ptr<const Flight> awaited) {
  if (const auto* const inside = caller.get<InFlight>()) waiting_ = inside->flight.lock();
  if (!waiting_) return;
  awaited_ = std::move(awaited);
  const std::lock_guard lock(flight_dependencies_lock);
  if (awaited_->leads_to(*waiting_)) {
    throw Misuse(
        "a SingleFlight's call asked for its own key, directly or through other keys, and would "
        "wait for itself for ever. Break the cycle, or do that work without the SingleFlight");
  }
  waiting_->awaited_.push_back(awaited_.get());
}

Flight::Dependency::~Dependency() {
  if (!waiting_) return;
  const std::lock_guard lock(flight_dependencies_lock);
  waiting_->awaited_.erase(std::ranges::find(waiting_->awaited_, awaited_.get()));
}

bool Flight::leads_to(const Flight& other) const {
  std::vector<const Flight*> ahead{this};
  std::unordered_set<const Flight*> seen;
  while (!ahead.empty()) {
    const Flight* const flight = ahead.back();
    ahead.pop_back();
    if (flight == &other) return true;
    for (const Flight* const next : flight->awaited_) {
      if (seen.insert(next).second) ahead.push_back(next);
    }
  }
  return false;
}

void Flight::prepare(const Context& context, Task<> call, std::source_location where) {
  scope_.emplace(context + InFlight(weak_from_this()), where);
  const Context name = CoroutineName("a SingleFlight's call");
  const Deferred<> job = scope_->async(name, CoroutineStart::lazy, std::move(call), where);
  call_ = job.observer();
  scope_->close();
  // Without memory, a job may fail at birth.
  if (const auto ending = job.outcome(); ending && ending->is_failure()) job.get_completed();
}

// Callers join the scope and not the call, so that destroying the scope never has to block.
Job Flight::start() {
  call_.start();
  return scope_->job();
}

Task<> Flight::cancel_and_wait() {
  const Job whole = scope_->job();
  if (whole.is_completed()) co_return;
  whole.cancel("the last caller of the SingleFlight has left");
  co_await non_cancellable(whole.join());
}

}  // namespace galpi::detail

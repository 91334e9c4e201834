#include "job_extras.hpp"

#include <memory>
#include <mutex>

#include <galpi/core/errors.hpp>
#include <galpi/job/interruptible.hpp>

namespace galpi {
namespace detail {

JobExtras& JobNode::extras() {
  JobExtras* existing = existing_extras();
  if (existing) return *existing;
  auto made = std::make_unique<JobExtras>();
  const bool is_first =
      extras_.compare_exchange_strong(existing, made.get(), std::memory_order_acq_rel);
  return is_first ? *made.release() : *existing;
}

const RecentErrors* JobNode::recent_errors() const noexcept {
  const JobExtras* const existing = existing_extras();
  return existing ? &existing->recent_errors : nullptr;
}

RecentErrors& JobNode::make_recent_errors() {
  expose();
  return extras().recent_errors;
}

void JobNode::own(std::unique_ptr<ScopeObject> object) {
  JobExtras& own_extras = extras();
  const std::lock_guard lock(lock_);
  if (has(sealed) && !is_bodiless) {
    throw Misuse("this Scope's job has completed, so nothing can be made in it");
  }
  object->older = own_extras.newest_object;
  own_extras.newest_object = object.release();
}

void JobNode::destroy_objects() noexcept {
  JobExtras* const existing = existing_extras();
  if (!existing) return;
  lock_.lock();
  ScopeObject* newest = std::exchange(existing->newest_object, nullptr);
  lock_.unlock();
  while (newest) delete std::exchange(newest, newest->older);
}

}  // namespace detail

stop_token stop_token_of(const Job& job) {
  detail::JobNode& node = node_of(job);
  std::optional<stop_source>& kept = node.extras().stop;
  std::optional<stop_source> source;
  node.look_inside([&](const auto& /*children*/) { source = kept; });
  if (source) return source->get_token();

  // It is kept only once it is sure to be stopped. Of two that race, both are.
  source.emplace();
  job.invoke_on_cancelling([stop = *source]() mutable { stop.request_stop(); });
  node.look_inside([&](const auto& /*children*/) { kept = source; });
  return source->get_token();
}

}  // namespace galpi

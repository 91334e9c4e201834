#include <galpi/job/owned_scope.hpp>

#include <algorithm>
#include <exception>
#include <new>
#include <string>
#include <thread>
#include <vector>

#include <galpi/core/errors.hpp>

#include "blocking.hpp"

namespace galpi {
namespace {

Job make_root(bool supervises, const Context& context, std::source_location where) {
  return Job(detail::BodilessJob<void>::make(
      {.is_supervisor = supervises}, context.executor() ? context : context + dispatchers::cpu(),
      where));
}

// A child that drops the last reference to the scope's owner cannot be waited for, and nor can the
// jobs above it. Returns false in that case.
bool wait_for_children(detail::JobNode& root) {
  if (root.is_completed()) return true;
  const std::vector<detail::JobNode*> beneath = detail::jobs_beneath_caller(root);
  if (beneath.empty()) detail::block_on(root, BlockingCause::destructor);
  for (detail::JobNode* const job : beneath) {
    for (const auto& child : job->children()) {
      const bool is_beneath = std::ranges::find(beneath, child.get()) != beneath.end();
      if (!is_beneath) detail::block_on(*child, BlockingCause::destructor);
    }
  }
  return beneath.empty();
}

}  // namespace

CoroutineScope::CoroutineScope(const Context& context, std::source_location where)
    : CoroutineScope(make_root(false, context, where)) {}

CoroutineScope::CoroutineScope(Supervising /*tag*/, const Context& context,
                               std::source_location where)
    : CoroutineScope(make_root(true, context, where)) {}

CoroutineScope::CoroutineScope(Job job) noexcept : Scope(node_of(job)), job_(std::move(job)) {}

CoroutineScope::~CoroutineScope() {
  detail::JobNode& root = node_of(job_);
  root.cancel();
  for (;;) {
    try {
      if (wait_for_children(root)) root.destroy_objects();
      return;
    } catch (const std::bad_alloc&) {
      std::this_thread::yield();  // The children may end without this thread.
    } catch (const std::exception& error) {
      const std::source_location& where = root.launched_at();
      abort_on_misuse(std::string("the CoroutineScope made at ") + where.file_name() + ':' +
                      std::to_string(where.line()) + " cannot be destroyed here: " + error.what());
    }
  }
}

Job CoroutineScope::close() const {
  node_of(job_).close();
  return job_;
}

}  // namespace galpi

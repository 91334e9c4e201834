#include "waiter_list.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <galpi/core/detail/activation.hpp>

#include "../job/blocking.hpp"

namespace galpi::detail {
namespace {

constexpr std::size_t most_jobs_listed = 50;
constexpr std::size_t most_frames_listed = 8;
constexpr std::size_t deepest_indent = 16;

std::string place(const std::source_location& where) {
  return std::string(where.file_name()) + ':' + std::to_string(where.line());
}

bool is_in_scope(const JobNode& job) {
  return job.step() == Step::enter_scope || job.step() == Step::dispatch_scope;
}

std::string describe_wait(const JobNode& job, const std::string& indent) {
  if (job.is_body_done()) return "waits for its children";
  if (!job.is_started()) return "is lazy, and has not been started";
  const Waiter* const waiter = job.waiter();
  if (!waiter && !is_in_scope(job)) return "is ready or running";
  std::string text = "waits for " + (waiter ? waiter->describe() : "a scope");
  const Frame* frame = job.innermost_frame();
  for (std::size_t listed = 0; frame && listed < most_frames_listed; ++listed) {
    text += '\n' + indent + "    at " + place(frame->location());
    frame = frame->caller();
  }
  return text;
}

// A thread that ends a job takes it out of the tree before it passes that on. So whatever waits for
// nothing, and is not beneath the calling code, is about to be moved by another thread.
bool waits_for_other_thread(const JobNode& job, const std::vector<Ref<JobNode>>& children) {
  if (Activation::is_running_here(job)) return false;
  if (job.is_body_done()) return children.empty();
  if (!job.is_started()) return job.is_cancelling();
  if (const Waiter* waiter = job.waiter()) return waiter->is_external();
  return std::ranges::none_of(children, [](const Ref<JobNode>& child) { return child->is_scope; });
}

}  // namespace

WaiterList::WaiterList(std::initializer_list<Job> roots, const TimerQueue& own_timers)
    : own_timers_(own_timers), unlisted_blocker_(job_blocked_on()) {
  JobNode* const blocker = unlisted_blocker_;
  for (const Job& root : roots) add(node_of(root));
  if (unlisted_blocker_) add(*unlisted_blocker_);
  // If another thread has completed it, the news is on its way.
  involves_other_threads_ |= blocker && blocker->is_completed();
}

std::string WaiterList::describe() const {
  if (count_ <= most_jobs_listed) return text_;
  return text_ + "  and " + std::to_string(count_ - most_jobs_listed) + " more\n";
}

void WaiterList::add(JobNode& root) {
  std::vector<std::pair<Ref<JobNode>, std::size_t>> pending;
  pending.emplace_back(Ref<JobNode>::share(&root), 0);
  while (!pending.empty()) {
    const auto [job, depth] = std::move(pending.back());
    pending.pop_back();
    if (job.get() == unlisted_blocker_) unlisted_blocker_ = nullptr;
    const Context context = job->context_while_incomplete();
    auto children = job->children(true);
    const bool is_own = !context.empty() && &context.executor()->timers() == &own_timers_;
    if (job->is_bodiless) {
      involves_other_threads_ |= !context.empty() && job->is_body_done() && children.empty();
    } else {
      involves_other_threads_ |= !is_own || waits_for_other_thread(*job, children);
    }
    const std::size_t child_depth = job->is_bodiless ? depth : depth + 1;
    std::for_each(children.rbegin(), children.rend(),
                  [&](auto& child) { pending.emplace_back(std::move(child), child_depth); });

    if (job->is_bodiless || context.empty() || ++count_ > most_jobs_listed) continue;
    const std::string indent(2 * (1 + std::min(depth, deepest_indent)), ' ');
    const auto* name = context.get<CoroutineName>();
    text_ += indent + (job->is_scope ? "scope" : "coroutine") +
             (name ? " \"" + name->name() + '"' : "") + " from " + place(job->launched_at()) + ' ' +
             (is_own ? describe_wait(*job, indent) : "is on " + context.executor()->name()) + '\n';
  }
}

}  // namespace galpi::detail

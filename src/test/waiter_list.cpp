#include "waiter_list.hpp"

#include <algorithm>
#include <utility>
#include <vector>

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

bool waits_for_other_thread(const JobNode& job) {
  return job.step() == Step::dispatch_scope || (job.waiter() && job.waiter()->is_external());
}

}  // namespace

std::string WaiterList::describe() const {
  if (count <= most_jobs_listed) return text;
  return text + "  and " + std::to_string(count - most_jobs_listed) + " more\n";
}

void WaiterList::add(const Job& root, const TimerQueue& own_timers) {
  std::vector<std::pair<Ref<JobNode>, std::size_t>> pending;
  pending.emplace_back(Ref<JobNode>::share(&node_of(root)), 0);
  while (!pending.empty()) {
    const auto [job, depth] = std::move(pending.back());
    pending.pop_back();
    const Context context = job->context_while_incomplete();
    auto children = job->children(true);
    const std::size_t child_depth = job->is_bodiless ? depth : depth + 1;
    std::for_each(children.rbegin(), children.rend(),
                  [&](auto& child) { pending.emplace_back(std::move(child), child_depth); });
    if (job->is_bodiless) continue;

    const bool is_own = !context.empty() && &context.executor()->timers() == &own_timers;
    involves_other_threads |= !is_own || waits_for_other_thread(*job);
    if (context.empty() || ++count > most_jobs_listed) continue;
    const std::string indent(2 * (1 + std::min(depth, deepest_indent)), ' ');
    const auto* name = context.get<CoroutineName>();
    text += indent + (job->is_scope ? "scope" : "coroutine") +
            (name ? " \"" + name->name() + '"' : "") + " from " + place(job->launched_at()) + ' ' +
            (is_own ? describe_wait(*job, indent) : "is on " + context.executor()->name()) + '\n';
  }
}

}  // namespace galpi::detail

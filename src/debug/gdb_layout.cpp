// What tools/gdb/galpi_gdb.py must know to walk the job tree of a program that has no debug
// information: a table of names and numbers, which ends with a null name.

#include "gdb_layout.hpp"

#include <cstddef>
#include <cstdint>

#include <galpi/job/detail/job_node.hpp>
#include <galpi/job/detail/lane.hpp>
#include <galpi/sync/semaphore.hpp>

#include "core/process_state.hpp"
#include "job/job_extras.hpp"

namespace galpi::detail {

struct LayoutFact {
  const char* name;
  std::uintptr_t value;
};

struct GdbLayout {
  const void* process;
  const LayoutFact* facts;
};

namespace {

constexpr LayoutFact layout_facts[] = {
    {"process.jobless", offsetof(ProcessState, roots.jobless)},
    {"process.jobs", offsetof(ProcessState, roots.jobs)},
    {"link.next", offsetof(ListLink<JobNode>, next_link_)},
    {"free_root.link", offsetof(FreeRoot, previous_link_)},
    {"free_root.coroutine", offsetof(FreeRoot, coroutine_)},

    {"coroutine.top", offsetof(Coroutine, top_)},
    {"coroutine.context", offsetof(Coroutine, context_)},
    {"coroutine.waiter", offsetof(Coroutine, waiter_)},
    {"coroutine.inner", offsetof(Coroutine, inner_)},
    {"coroutine.wait", offsetof(Coroutine, wait_)},
    {"coroutine.flags", offsetof(Coroutine, flags_)},
    {"flag.cancelling", Coroutine::cancelling},
    {"coroutine.step", offsetof(Coroutine, step_)},
    {"step.enter_scope", static_cast<std::uintptr_t>(Step::enter_scope)},
    {"step.dispatch_scope", static_cast<std::uintptr_t>(Step::dispatch_scope)},
    {"wait.parked", WaitState::parked_bit},

    {"job.link", offsetof(JobNode, previous_link_)},
    {"job.state", offsetof(JobNode, state_)},
    {"job.children", offsetof(JobNode, children_)},
    {"job.launched_at", offsetof(JobNode, launched_at_)},
    {"job.extras", offsetof(JobNode, extras_)},
    {"extras.cancel_reason", offsetof(JobExtras, cancel_reason)},
    {"reason.text", offsetof(CancelReason, text_)},
    {"group.call", offsetof(GroupScope, call_)},
    {"state.started", JobNode::started},
    {"state.body_done", JobNode::body_done},
    {"state.completed", JobNode::completed},

    {"frame.link", offsetof(Frame, link_)},
    {"frame.link_flags", Frame::flags},
    {"frame.location", offsetof(Frame, location_)},

    {"context.executor", offsetof(ContextData, executor)},
    {"context.entries", offsetof(ContextData, entries)},
    {"entry.size", sizeof(ContextEntry)},
    {"entry.key", offsetof(ContextEntry, key)},
    {"entry.element", offsetof(ContextEntry, element)},
    {"name.text", offsetof(CoroutineName, name_)},

    {"acquire.semaphore", offsetof(Semaphore::Acquire, semaphore_)},
    {"semaphore.permits", offsetof(Semaphore, permits_)},
    {"semaphore.holder", offsetof(Semaphore, holder_)},
    {nullptr, 0}};

}  // namespace

extern "C" {
GALPI_KEPT GALPI_API extern constinit const GdbLayout galpi_gdb_layout{&joined_process,
                                                                       layout_facts};
}

void keep_gdb_layout() noexcept { [[maybe_unused]] const void* volatile used = &galpi_gdb_layout; }

}  // namespace galpi::detail

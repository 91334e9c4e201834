#include "stale_tickets.hpp"

#include <algorithm>
#include <chrono>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

#include <galpi/job/detail/job_node.hpp>

#include "core/process_state.hpp"

namespace galpi::detail {
namespace {

constexpr std::chrono::seconds patience_with_queues{1};

std::vector<Context> contexts_with_spent_tickets() {
  std::vector<Context> contexts;
  ProcessState& process = process_state();
  const std::lock_guard lock(process.stale_tickets_lock);
  const auto& tickets = process.stale_tickets;
  for (StaleTicket* ticket = tickets.front(); ticket; ticket = tickets.after(*ticket)) {
    const JobNode& job = ticket->job();
    if (job.is_completed() && job.has_stale_ticket() &&
        std::ranges::count(contexts, &job.executor(), &Context::executor) == 0) {
      contexts.push_back(job.context());
    }
  }
  return contexts;
}

}  // namespace

void StaleTicket::add(JobNode& job) noexcept {
  const std::lock_guard lock(process_state().stale_tickets_lock);
  job_ = &job;
  if (count_++ == 0) process_state().stale_tickets.push_back(*this);
}

void StaleTicket::remove() noexcept {
  const std::lock_guard lock(process_state().stale_tickets_lock);
  if (--count_ == 0) process_state().stale_tickets.remove(*this);
}

void drop_spent_tickets() noexcept try {
  const auto deadline = std::chrono::steady_clock::now() + patience_with_queues;
  for (const Context& context : contexts_with_spent_tickets())
    context.executor()->drop_spent_work();
  while (!contexts_with_spent_tickets().empty() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
} catch (const std::bad_alloc&) {
  // They stay until their queues come to them.
}

}  // namespace galpi::detail

#include "last_coroutines.hpp"

#include <chrono>
#include <exception>
#include <string>
#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/core/thread_host.hpp>
#include <galpi/core/unhandled.hpp>

namespace galpi::detail {
namespace {

// They may wait for something that happens only after the destructor has returned.
constexpr std::chrono::seconds patience_with_last_coroutines{2};

}  // namespace

bool LastCoroutines::try_to_end(const Clients& clients, ExecutorClosing& closing) noexcept {
  if (!std::exchange(has_begun_, true)) call_and_report([&] { begin(clients); });
  closing.run_queued(roots_);
  ExecutorClosing::serve(others_);
  const Instant now = std::chrono::steady_clock::now();
  if (std::erase_if(others_, [](const Job& job) { return job.is_completed(); }) != 0) {
    last_ending_ = now;
  }
  if (!others_.empty() && now - last_ending_ >= patience_with_last_coroutines) {
    call_and_report([this] { give_up(); });
  }
  return others_.empty();
}

void LastCoroutines::begin(const Clients& clients) {
  std::vector<const TimerQueue*> clocks;
  for (const auto& client : clients) {
    if (client->clock()) clocks.push_back(client->clock());
    if (const Job root = client->root()) roots_.push_back(root);
  }
  // At exit, the threads that they wait for may never run again.
  if (clocks.empty() || ThreadHost::current().is_exiting()) return;
  others_ = ExecutorClosing::cancel_all(clocks);
  last_ending_ = std::chrono::steady_clock::now();
}

void LastCoroutines::give_up() {
  const std::vector<Job> left = std::exchange(others_, {});
  throw Misuse("the destructor of an Asio context has stopped waiting for " +
               std::to_string(left.size()) +
               " of its coroutines, which must not use its I/O objects any more. Cancel and join "
               "the coroutines that use a context before destroying it");
}

}  // namespace galpi::detail

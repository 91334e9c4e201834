// Four threads resume eight frames, each perhaps before its last turn has returned.

#include <deque>
#include <mutex>
#include <thread>

#include "task.hpp"

std::mutex mutex;
std::deque<std::coroutine_handle<>> queue;

struct Yield : std::suspend_always {
  void await_suspend(std::coroutine_handle<> coroutine) const {
    const std::lock_guard lock(mutex);
    queue.push_back(coroutine);
  }
};

Eager count() {
  for (int i = 0; i < 50; ++i) co_await Yield();
}

void work() {
  for (std::unique_lock lock(mutex); !queue.empty(); lock.lock()) {
    const auto next = queue.front();
    queue.pop_front();
    lock.unlock();
    next.resume();
  }
}

int main() {
  for (int i = 0; i < 8; ++i) count();
  std::jthread workers[4];
  for (auto& worker : workers) worker = std::jthread(work);
}

// Each way in which a frame can be resumed.

#include <thread>

#include "task.hpp"

Lazy leaf(int depth) {
  co_await Decline();
  co_await Park();
}

Eager eager() {
  co_await Park();
  co_await Decline();
}

Lazy root() {
  int count = 1;
  co_await leaf(count++);
  eager();
  unpark();
  co_await Park();
  std::printf("%d\n", count);
}

int main() {
  const Lazy task = root();
  task.handle.resume();
  std::thread(unpark).join();
}

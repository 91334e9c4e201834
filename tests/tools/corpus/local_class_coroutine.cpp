#include "prelude.hpp"

Task f() {
  struct Worker {
    Obj tag;
    Task run() { co_return co_await Peek(tag); }
  };
  Worker worker{2};
  co_return co_await worker.run() + co_await Worker{3}.run();
}

int main() { drive(f); }

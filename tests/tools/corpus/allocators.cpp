#include "prelude.hpp"

inline std::size_t asked = 0;

struct Pooled : Task {
  struct promise_type : Task::promise_type {
    static void* operator new(std::size_t size, int n) noexcept {
      say("new");
      asked = size;
      return n == 0 ? nullptr : std::malloc(size);
    }
    static void operator delete(void* memory, std::size_t size) {
      say(size == asked ? "delete" : "wrong size");
      std::free(memory);
    }
    static Pooled get_return_object_on_allocation_failure() { return {Task(nullptr)}; }
    Pooled get_return_object() { return {Task(Handle::from_promise(*this))}; }
    std::suspend_always final_suspend() noexcept { return {}; }
  };
};

Pooled f(int n) { co_return co_await number(n); }

int main() {
  drive([] { return f(1); });
  say(f(0).handle ? "made" : "failed");
}

#include "prelude.hpp"

struct Eager {
  Eager() { say("result made"); }
  Eager(const Eager&) = delete;
  struct promise_type {
    ~promise_type() { say("promise gone"); }
    Eager get_return_object() { return {}; }
    std::suspend_never initial_suspend() {
      note(1);
      return {};
    }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { say("unhandled"); }
  };
};

Eager f(Obj p, bool waits) {
  Obj a(2);
  if (waits) co_await tick();
  note(p.get());
}

int main() {
  f(1, false);
  f(3, true);
  std::exchange(waiting, {}).resume();
  for (failing_event = 0; failing_event < 4; ++failing_event) {
    events = 0;
    try {
      f(4, false);
    } catch (const Failure&) {
      say("thrown to the caller");
    }
  }
  failing_event = -1;
}

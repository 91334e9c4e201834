#include "prelude.hpp"

struct Seen : Task {
  struct promise_type : Task::promise_type {
    promise_type(Obj& a, int& b) { note(a.get() + b++); }
    template <class Self>
    promise_type(Self& self, int b)
      requires requires { self.mark; }
    {
      note(self.mark + b);
    }
    Seen get_return_object() {
      note(0);
      return {Task(Handle::from_promise(*this))};
    }
    std::suspend_always final_suspend() noexcept { return {}; }
  };
};

Seen f(Obj, int b) {
  co_await tick();
  co_return b;
}

struct Owner {
  int mark = 7;
  Seen g(int b) { co_return co_await number(b); }
};

int main() {
  drive([] { return f(1, 2); });
  Owner owner;
  drive([&] { return owner.g(3); });
}

#include "prelude.hpp"

struct Custom : Task {
  struct promise_type : Task::promise_type {
    Custom get_return_object() { return {Task(Handle::from_promise(*this))}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    Pause<int> await_transform(int n, int line = __builtin_LINE()) { return n + (line > 0); }
    Peek await_transform(const Obj& seen) { return Peek(seen); }
    template <class A>
      requires std::is_class_v<A>
    A&& await_transform(A&& any)
      requires(!std::is_same_v<A, Obj>)
    {
      return std::forward<A>(any);
    }
  };
};

Custom f() {
  note(co_await 1);
  note(co_await Obj(2));
  co_return co_await number(3);
}

int main() { drive(f); }

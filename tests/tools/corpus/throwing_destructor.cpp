#include "prelude.hpp"

struct Loud {
  ~Loud() noexcept(false) { may_throw(); }
};

Task f() {
  try {
    Obj a(1);
    {
      Loud loud;
      Obj b(2);
      co_await std::suspend_never();
    }
    note(3);
  } catch (const Failure&) {
    say("caught");
  }
  co_return 0;
}

int main() { drive(f); }

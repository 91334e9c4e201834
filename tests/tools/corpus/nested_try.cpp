#include "prelude.hpp"

Task f() {
  for (int i = 0; i < 2; ++i) {
    try {
      Obj a(1);
      co_await tick();
      try {
        Obj b(2);
        co_await Peek(Obj(3));
        if (i == 0) continue;
      } catch (...) {
        say("inner");
        throw;
      }
      co_await tick();
    } catch (const Failure&) {
      say("outer");
      break;
    }
  }
  co_return 1;
}

int main() { drive(f); }

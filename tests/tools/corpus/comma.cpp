#include "prelude.hpp"

Task f() {
  Obj(1), co_await tick(), note(2);
  (void)Obj(3), co_await object(4), co_await tick();
  co_return (note(5), co_await number(6));
}

int main() { drive(f); }

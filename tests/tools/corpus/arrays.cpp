#include "prelude.hpp"

Task f() {
  int numbers[] = {1, co_await number(2), 3};
  char text[8] = "abc";
  Obj objects[3] = {1, 2};
  Obj plain[2];
  int grid[2][2] = {{note(1), 2}, {co_await number(3), 4}};
  co_await tick();
  say(text);
  co_return numbers[1] + objects[1].get() + plain[0].get() + grid[1][0] + sizeof numbers;
}

int main() { drive(f); }

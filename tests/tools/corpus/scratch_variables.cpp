#include "prelude.hpp"

Task f() {
  int before = note(1);
  co_await tick(before);
  int kept = note(2);
  int pointed = 3;
  int* pointer = &pointed;
  int looped = 0;
  for (int i = 0; i < 2; ++i) {
    note(looped++);
    int fresh = co_await number(i);
    note(fresh);
  }
  co_return kept + *pointer;
}

int main() { drive(f); }

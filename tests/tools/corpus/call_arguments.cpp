#include "prelude.hpp"

int three(int a, int b, int c) { return a * 100 + b * 10 + c; }

Task f() {
  note(three(note(1), co_await number(2), note(3)));
  note(three(co_await number(4), note(5), note(6)));
  co_return three(co_await number(1), co_await number(2), co_await number(3));
}

int main() { drive(f); }

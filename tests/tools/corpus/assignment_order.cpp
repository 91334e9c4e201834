#include "prelude.hpp"

int& cell(int* cells, int i) { return cells[note(i)]; }

Task f() {
  int cells[3] = {};
  cell(cells, 1) = co_await number(5);
  cells[co_await number(2)] = note(7);
  cell(cells, co_await number(0)) += co_await number(3);
  Obj a(1);
  a = co_await object(4);
  co_return cells[0] + cells[1] + cells[2];
}

int main() { drive(f); }

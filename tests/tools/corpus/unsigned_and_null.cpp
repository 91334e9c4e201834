#include "prelude.hpp"

int which(long) { return 1; }
int which(int) { return 2; }
int which(char*) { return 3; }

int pair(int& a, int) { return ++a; }
int pair(const int&, int) { return 0; }

Task f() {
  short s = 1;
  int n = 1;
  unsigned char c = 200;
  note(which(s + co_await number(1)));
  note(pair(n, co_await number(1)));
  note(pair(n + 1, co_await number(1)));
  note(c + co_await number(100) > 255);
  double d = co_await number(1) / 2.0;
  unsigned long wide = co_await number(3);
  co_return int(d * 2) + int(wide) + n;
}

int main() { drive(f); }

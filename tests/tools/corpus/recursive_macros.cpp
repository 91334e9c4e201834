#include <csignal>

#include "prelude.hpp"

int twice(int n) { return 2 * n; }
#define twice(x) twice((x) + 1)
#define CHECKED(x) note(x)

#pragma pack(push, outer, 1)
#pragma pack(push, 2)
struct Wire {
  char kind;
  long value;
};
#pragma pack(pop, outer)

Task f() {
  siginfo_t info{};
  int n = 1;
  int& alias = n;
  int* __restrict only = &n;
  note(twice(co_await number(3)));
  note(twice(alias));
  CHECKED(info.si_pid + co_await number(*only));
  co_return sizeof(Wire);
}
#undef twice

int main() { drive(f); }

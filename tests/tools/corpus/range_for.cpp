#include <vector>

#include "prelude.hpp"

struct Span {
  Obj owner{1};
  int cells[2] = {4, 5};
};

const int* begin(const Span& span) { return span.cells; }

const int* end(const Span& span) { return span.cells + 2; }

struct Two {
  int a, b;
};

Task f() {
  int sum = 0;
  for (Obj each : Span()) sum += co_await Peek(each);
  Two pairs[] = {{1, 2}, {3, 4}};
  for (auto& [a, b] : pairs) {
    if (a == 1) continue;
    b += co_await number(a);
  }
  for (Obj first(2); const auto& n : std::vector<int>(co_await number(2), 7)) sum += n;
  co_return sum + pairs[1].b;
}

int main() { drive(f); }

#include "prelude.hpp"

Task f(Obj p) try {
  Obj a(1);
  co_await tick();
  co_return p.get();
} catch (const Failure&) {
  co_return -1;
}

int main() {
  drive([] { return f(3); });
}

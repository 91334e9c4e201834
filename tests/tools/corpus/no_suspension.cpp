#include "prelude.hpp"

Task f() {
  Obj a(1);
  if (note(1) > 5) co_return 2;
  co_return a.get();
}

int main() { drive(f); }

#include "prelude.hpp"

struct Base {
  virtual ~Base() = default;
  virtual int kind() const { return 1; }
};

struct Derived : Base {
  Obj tag{4};
  int kind() const override { return 2; }
};

int kind_of(const Base& base, int n) { return base.kind() + n; }

Task f() {
  const Base& kept = Derived();
  note(kind_of(Derived(), co_await number(1)));
  co_return kept.kind();
}

int main() { drive(f); }

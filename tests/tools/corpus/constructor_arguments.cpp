#include <memory>
#include <string>

#include "prelude.hpp"

struct Named {
  Named(std::string a, std::unique_ptr<int> b, int c) : text(std::move(a)), owned(std::move(b)) {
    note(c);
  }
  std::string text;
  std::unique_ptr<int> owned;
};

struct Refers {
  Refers(const Obj& a, int b) : n(a.get() + b) {}
  int n;
};

Task f() {
  Named named("name", std::make_unique<int>(note(1)), co_await number(2));
  say(named.text.c_str());
  Refers a(Obj(3), co_await number(4));
  Refers b{co_await object(5), note(6)};
  Refers c = {7, co_await number(8)};
  co_return a.n + b.n + c.n + Refers(1, co_await number(2)).n;
}

int main() { drive(f); }

#include "prelude.hpp"

struct S {
  Obj tag{3};
  int n = 1;
  void run() {
    auto a = [this]() -> Task {
      n += co_await Peek(tag);
      auto inner = [=, this] { return n; };
      co_await tick();
      co_return inner();
    };
    auto b = [*this]() mutable -> Task {
      n += co_await number(2);
      co_return n;
    };
    drive([&] { return a(); });
    drive([&] { return b(); });
    note(n);
  }
  Task operator()(int k) && { co_return n + co_await number(k); }
  operator Task() { co_return co_await number(n); }
  friend Task visit(S& s) { co_return co_await Peek(s.tag); }
};

int main() {
  S s;
  s.run();
  drive([&] { return std::move(s)(1); });
  drive([&]() -> Task { return s; });
  drive([&] { return visit(s); });
}

#include "prelude.hpp"

template <class Function>
struct Guard {
  Guard(Function&& function) : function(function) {}
  ~Guard() { function(); }
  Function function;
};

template <class T>
Task f(T& cleaned) {
  Obj local(1);
  Guard copied = [&]() noexcept { std::printf("guard %d\n", ++cleaned + local.get()); };
  const Guard direct([&cleaned] { ++cleaned; });
  Guard listed{[] { say("listed"); }};
  co_return co_await number(cleaned);
}

Task g() {
  int cleaned = 0;
  Guard guard = [&]() noexcept { std::printf("cleaned %d\n", cleaned); };
  co_return co_await f(cleaned);
}

int main() { drive(g); }

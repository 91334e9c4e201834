// What the programs from generate.py use, beside the prelude.
#pragma once

#include "hooked.hpp"
#include "prelude.hpp"

#define COUNTED(...) add(__COUNTER__ % 20, __VA_ARGS__)

#ifdef __clang__
constexpr int compiler = 1;
#else
constexpr int compiler = 2;
#endif

struct Two {
  Obj first;
  int second;
};

struct Row {
  Obj cells[2];
  const Obj* begin() const { return cells; }
  const Obj* end() const { return cells + 2; }
};

template <class Function>
struct Guard {
  Guard(Function&& function) : function(function) {}
  ~Guard() { function(); }
  Function function;
};

// It suspends in the same way on every compiler, but says so in another.
struct ByCompiler : Pause<int> {
  using Pause::Pause;
#ifdef __clang__
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> coroutine) const {
    Pause::await_suspend(coroutine);
    return std::noop_coroutine();
  }
#else
  bool await_suspend(std::coroutine_handle<> coroutine) const {
    Pause::await_suspend(coroutine);
    return true;
  }
#endif
};

inline const Row& same_row(const Row& row, const Obj& = Obj(3)) { return row; }
inline void show(int value) noexcept { std::printf("show %d\n", value); }
inline Obj combine(Obj a, const Obj& b) { return (a.get() + b.get()) % 50; }

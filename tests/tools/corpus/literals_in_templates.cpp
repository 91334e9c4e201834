#include <chrono>
#include <string>

#include "prelude.hpp"

using namespace std::literals;

#define LONG_WAIT 20min

Obj operator""_obj(unsigned long long n) { return static_cast<int>(n); }
Pause<int> wait(std::chrono::seconds time, const std::string& text, int n) {
  return static_cast<int>(time.count() + static_cast<int>(text.size())) + n;
}

template <class T>
Task f(T value) {
  co_await wait(1s, "one"s, value);
  co_await wait(LONG_WAIT, "two"s, co_await Peek(3_obj));
  co_return by_value(4_obj, co_await number(value));
}

int main() {
  drive([] { return f(1); });
}

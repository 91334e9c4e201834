#include <string>
#include <vector>

#include "prelude.hpp"

template <class T>
struct Gen {
  struct promise_type {
    T value;
    Gen get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    template <class U>
    std::suspend_always yield_value(U v) {
      value = std::move(v);
      return {};
    }
    void return_void() {}
    void unhandled_exception() {}
  };
  ~Gen() { handle.destroy(); }
  bool next() {
    handle.resume();
    return !handle.done();
  }
  std::coroutine_handle<promise_type> handle;
};

template <class T>
Gen<T> repeat(T value, int n) {
  while (n-- > 0) co_yield value;
}

template <class T>
auto from(const std::vector<T>& all) -> Gen<T> {
  for (const auto& each : all) co_yield each;
}

struct Late {
  Obj o;
};

int main() {
  for (auto g = repeat(Obj(1), 2); g.next();) note(g.handle.promise().value.get());
  for (auto g = repeat(Late{2}, 1); g.next();) note(0);
  std::vector<std::string> words{"a", "b"};
  for (auto g = from(words); g.next();) say(g.handle.promise().value.c_str());
}

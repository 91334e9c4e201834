#include <string>

#include "prelude.hpp"

// GCC 12 copies the bytes of these temporaries.
struct Message {
  std::string text;
  Obj tag;
  bool await_ready() { return false; }
  void await_suspend(std::coroutine_handle<> h) { waiting = h; }
  int await_resume() {
    say(text.c_str());
    return tag.get();
  }
};

template <class F>
Task call(F function) {
  co_await tick();
  co_return function();
}

Task f() {
  std::string name = "short";
  co_await Message{name, 1};
  co_await Message{.text = "other", .tag = Obj(2)};
  co_await call([name] {
    say(name.c_str());
    return 1;
  });
  co_return co_await call([copy = name + "er"] {
    say(copy.c_str());
    return 2;
  });
}

int main() { drive(f); }

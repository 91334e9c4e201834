#include "prelude.hpp"

struct Member {
  Obj tag;
  auto operator co_await() && {
    struct Hidden : Pause<int> {
      using Pause::Pause;
    };
    return Hidden(tag.get());
  }
};

struct Free {
  int n;
};

Pause<Obj> operator co_await(Free free) { return free.n; }

Task f() {
  note(co_await Member{1});
  co_return (co_await Free{2}).get();
}

int main() { drive(f); }

#include "prelude.hpp"

Task f() {
  struct Local {
    Obj tag;
    int twice() const { return 2 * tag.get(); }
  };
  using Alias = Local;
  enum Colour { red, green };
  struct {
    int x = 3;
  } unnamed;
  Alias a{4};
  Colour colour = green;
  co_await tick();
  {
    struct Local {
      int other = 9;
    };
    Local b;
    co_await tick();
    note(b.other);
  }
  co_return a.twice() + colour + unnamed.x;
}

int main() { drive(f); }

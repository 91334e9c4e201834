#include "prelude.hpp"

class Widget {
 public:
  Task outside(int n) const;
  Task inside() {
    auto look = [this] { return secret_.get(); };
    count_ += co_await outside(1);
    co_return look() + helper(co_await number(2));
  }
  static Task alone() {
    Hidden h;
    co_await tick();
    co_return h.n;
  }

 private:
  struct Hidden {
    int n = 6;
  };
  int helper(int n) { return n + count_; }
  Obj secret_{5};
  int count_ = 0;
};

Task Widget::outside(int n) const {
  co_await alone();
  co_return this->secret_.plus(co_await number(n));
}

int main() {
  Widget w;
  drive([&] { return w.inside(); });
}

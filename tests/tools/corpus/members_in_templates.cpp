#include "prelude.hpp"
template <class T>
struct Source {
  template <class S>
  Pause<int> feed(S s) const {
    return s;
  }
};
struct Base {
  Source<int> base() const { return {}; }
  static Source<int> fixed() { return {}; }
};
template <class T>
struct Owner : Base {
  template <class S>
  Task feed(S sink) const {
    co_await source().feed(sink);
    co_await member.feed(sink);
    co_await this->member.feed(sink);
    co_await base().feed(sink);
    co_await fixed().feed(sink);
    co_await Owner::source().feed(sink);
    auto c = [this, sink] { return source().feed(sink); };
    co_await c();
    co_await pick<1>(sink);
    co_await Owner::pick<2>(sink);
    co_return 0;
  }
  Task plain(T sink) {
    co_await source().feed(sink);
    co_await member.feed(sink);
    co_await over(sink);
    co_return 0;
  }
  Task lambda(T sink) {
    auto l = [this, sink]() -> Task {
      co_await source().feed(sink);
      co_await member.feed(sink);
      co_return 0;
    };
    co_return co_await l();
  }

 private:
  template <int N>
  Pause<int> pick(T) const {
    return N;
  }
  Pause<int> over(T) { return 1; }
  Pause<Obj> over(T) const { return 2; }
  const Source<T>& source() const { return member; }
  Source<T> member;
};
int main() {
  Owner<int> owner;
  drive([&] { return owner.feed(1); });
  drive([&] { return owner.plain(1); });
  drive([&] { return owner.lambda(1); });
}

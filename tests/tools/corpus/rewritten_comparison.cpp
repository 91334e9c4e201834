#include <compare>

#include "prelude.hpp"

struct Key {
  Obj tag;
  bool operator==(const Key& other) const { return tag.get() == other.tag.get(); }
  auto operator<=>(const Key& other) const { return tag.get() <=> other.tag.get(); }
};

Task f() {
  note(Key{1} != Key{co_await number(1)});
  co_return Key{co_await number(2)} < Key{co_await number(3)};
}

int main() { drive(f); }

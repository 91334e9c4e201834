#include <map>
#include <memory>
#include <optional>
#include <string>

#include "prelude.hpp"

std::string join(std::string a, std::string b) { return a + b; }

Task length(const std::string& text) {
  co_await tick();
  co_return int(text.size());
}

Task forwards(std::string text) { return length(text); }

Task f() {
  std::map<int, std::string> names{{1, "one"}, {2, "two"}};
  auto owner = std::make_unique<Obj>(co_await number(1));
  std::optional<Obj> maybe = co_await object(2);
  std::pair both(1, 2.0);
  for (const auto& [key, name] : names)
    note(key + co_await length(name + " and a tail that is long"));
  say(join(std::to_string(co_await number(3)), std::to_string(co_await number(4))).c_str());
  co_await forwards("a parameter that outlives its function");
  co_return owner->get() + maybe->get() + both.first + co_await length("literal");
}

int main() { drive(f); }

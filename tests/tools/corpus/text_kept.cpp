#include <string>

#include "prelude.hpp"

Task f() {
  const char* raw = R"(one
      two  {
)";
  using namespace std::string_literals;
  auto text =
      "a"s
      "b" +
      std::to_string(co_await number(1'0));
  co_await tick();
  say(raw);
  say(text.c_str());
  co_return 'a';
}

int main() { drive(f); }

// Variables of each kind that the recorder prints, and some that it must leave alone.

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "task.hpp"

enum class Colour { red, green };

struct LooksLikeAString {
  using traits_type = void;
  using value_type = char;
  const char* data() const { std::abort(); }
  std::size_t size() const { std::abort(); }
};

Eager hold(int number, double ratio, bool flag, char letter, Colour colour, const char* wild,
           int* none, std::string_view gone, LooksLikeAString other) {
  std::string text = "a\"갈\xff";
  std::string long_text;
  for (int i = 0; i < 1000; ++i) long_text += "갈";
  std::optional<int> maybe = 3;
  std::vector<std::string> words{"a", "b"};
  std::map<int, int> table{{1, 2}};
  std::chrono::milliseconds wait{5};
  int many[100] = {};
  std::pair<int, bool> pair{1, false};
  errno = 77;
  co_await Park();
  std::printf("errno %d\n", errno);
  // What is not used again is not saved.
  if (many[0] + *maybe + wait.count() + pair.first + gone.size() == 0) std::abort();
}

// Nothing may ask for the size of this map's elements.
struct OnlyDeclared;
Eager opaque(const std::map<int, OnlyDeclared>& all, const void*& out) {
  co_await Park();
  out = std::addressof(all);
}

int main() {
  const auto* nowhere = reinterpret_cast<const char*>(16);
  hold(-7, 0.1, true, '\n', Colour::green, nowhere, nullptr, {nowhere, 4}, {});
  unpark();
}

#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace examples {

/// The whole of `text` as a Number, if it is one.
template <class Number>
std::optional<Number> parse(std::string_view text, int base = 10) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace examples

#include "text.hpp"

#include <algorithm>
#include <cwchar>
#include <locale>

namespace galpi::detail {
namespace {

bool is_plain(unsigned char byte) {
  return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

// 0 if `text` does not begin with a character in UTF-8.
std::size_t first_character_length(std::string_view text) {
  using Utf8 = std::codecvt<char32_t, char8_t, std::mbstate_t>;
  const auto* const bytes = reinterpret_cast<const char8_t*>(text.data());
  // libstdc++ takes a surrogate for a character.
  if (text.size() > 1 && bytes[0] == 0xed && bytes[1] >= 0xa0) return 0;
  std::mbstate_t state{};
  return static_cast<std::size_t>(
      std::use_facet<Utf8>(std::locale::classic()).length(state, bytes, bytes + text.size(), 1));
}

// Returns how many bytes of `text` it has dealt with.
std::size_t append_special(std::string& out, std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  const auto byte = static_cast<unsigned char>(text.front());
  if (byte == '"' || byte == '\\') {
    out += {'\\', text.front()};
  } else if (byte < 0x80) {
    out += {'\\', 'u', '0', '0', digits[byte / 16], digits[byte % 16]};
  } else if (const std::size_t length = first_character_length(text)) {
    out += text.substr(0, length);
    return length;
  } else {
    out += "\\ufffd";
  }
  return 1;
}

}  // namespace

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const auto special = std::find_if_not(text.begin(), text.end(), [](char byte) {
      return is_plain(static_cast<unsigned char>(byte));
    });
    const auto plain = static_cast<std::size_t>(special - text.begin());
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(append_special(out, text));
  }
  out += '"';
}

std::string in_quotes(std::string_view text) {
  std::string out;
  append_quoted(out, text);
  return out;
}

std::string as_utf8(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::size_t length = first_character_length(text);
    out += length == 0 ? "\xef\xbf\xbd" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

const std::string* name_in(const Context& context) noexcept {
  const auto* const name = context.get<CoroutineName>();
  return name ? &name->name() : nullptr;
}

}  // namespace galpi::detail

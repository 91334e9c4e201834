#include "lower/code.hpp"

#include <llvm/ADT/StringExtras.h>

#include "lower/steps.hpp"

namespace galpi::tool {
namespace {

llvm::StringRef text_of(const Code::Piece& part) {
  const auto* text = std::get_if<std::string>(&part);
  return text == nullptr ? llvm::StringRef() : *text;
}

// Text with the same syntax as the code.
std::string shape_of(const Code& code) {
  std::string shape;
  for (const Code::Piece& part : code.pieces()) {
    shape += std::visit(Overloaded{[](const std::string& text) { return text; },
                                   [](piece::Mention) { return std::string(); },
                                   [](piece::LastUse) { return std::string(); },
                                   // It may be a macro call, which may expand to anything.
                                   [](const piece::Choice&) { return std::string("x + x"); },
                                   [](const auto&) { return std::string("x"); }},
                        part);
  }
  return shape;
}

}  // namespace

Code::Code(std::string text) {
  if (!text.empty()) pieces_.emplace_back(std::move(text));
}

Code Code::of(Piece piece) {
  if (auto* text = std::get_if<std::string>(&piece)) return std::move(*text);
  Code code;
  code.pieces_.push_back(std::move(piece));
  return code;
}

Code Code::choice(Code running, Code in_type) {
  return of(piece::Choice{.running = std::make_shared<const Code>(std::move(running)),
                          .in_type = std::make_shared<const Code>(std::move(in_type))});
}

Code Code::nested(Steps steps) {
  return of(piece::Nested{std::make_shared<const Steps>(std::move(steps))});
}

bool Code::is(llvm::StringRef text) const {
  return pieces_.size() == 1 && text_of(pieces_.front()) == text;
}

bool Code::is_one_value() const {
  return pieces_.size() == 1 && std::holds_alternative<piece::Value>(pieces_.front());
}

bool Code::starts_with(char first) const {
  return !empty() && text_of(pieces_.front()).starts_with(first);
}

bool Code::ends_with(char last) const {
  return !empty() && text_of(pieces_.back()).ends_with(last);
}

std::string Code::text() const {
  std::string text;
  for (const Piece& part : pieces_) text += text_of(part);
  return text;
}

Code Code::inside_brackets() const {
  std::vector<Piece> parts = pieces_;
  std::get<std::string>(parts.front()).erase(0, 1);
  std::get<std::string>(parts.back()).pop_back();
  Code inside;
  for (Piece& part : parts) inside += of(std::move(part));
  return inside;
}

Code& Code::operator+=(const Code& more) {
  for (const Piece& part : more.pieces_) {
    auto* last = empty() ? nullptr : std::get_if<std::string>(&pieces_.back());
    if (last != nullptr && std::holds_alternative<std::string>(part)) {
      *last += text_of(part);
    } else {
      pieces_.push_back(part);
    }
  }
  return *this;
}

Code join(llvm::ArrayRef<Code> parts, const char* separator) {
  Code all;
  for (const Code& part : parts) all += &part == parts.begin() ? part : separator + part;
  return all;
}

Code as_postfix(const Code& code) {
  int depth = 0;
  char previous = ' ';
  for (const char c : shape_of(code)) {
    if (c == ')' || c == ']') --depth;
    const bool is_plain = llvm::isAlnum(c) || llvm::StringRef("_.:()[]").contains(c);
    const bool is_cast = previous == ')' && c != '.' && c != '[';
    if (c == '"' || c == '\'' || (depth == 0 && (!is_plain || is_cast))) return "(" + code + ")";
    if (c == '(' || c == '[') ++depth;
    previous = c;
  }
  return code;
}

}  // namespace galpi::tool

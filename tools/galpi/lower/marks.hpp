#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <string>

namespace galpi::tool {

// Generated code is first written with marks in it. Where an object is kept, and what a jump must
// destroy, depend on the code that follows, so they are settled once all of it exists. The order
// of the marks in that text is also all that the analysis of lifetimes needs.
enum class Mark : char {
  value = 'v',       ///< An object, as an lvalue.
  slot = 's',        ///< An object's storage.
  use = 'u',         ///< Invisible: the text here names the object.
  begin = 'b',       ///< Invisible: the object's life begins.
  end = 'e',         ///< Invisible: it ends.
  choice = 'a',      ///< Text that differs inside decltype.
  closure = 'c',     ///< A lambda expression.
  suspension = 'S',  ///< Invisible: the coroutine may suspend here, at the given label.
  loop_begin = 'L',  ///< Invisible.
  loop_end = 'l',    ///< Invisible.
  user_label = 'g',  ///< Invisible: a `goto` may arrive here from further down.
  jump = 'j',        ///< Invisible: control leaves for the target of this number.
  target = 't',      ///< Destroys whatever the jumps to here have left behind.
  statement = 'n',   ///< A `;` if no statement follows, as a label needs one.
};

constexpr char mark_open = '\x01';
constexpr char mark_close = '\x02';

inline std::string mark(Mark kind, unsigned number = 0) {
  return std::string{mark_open, static_cast<char>(kind)} + std::to_string(number) + mark_close;
}

/// Replaces each mark by what `replace` gives for it and the text that follows it.
inline std::string replace_marks(
    llvm::StringRef text,
    llvm::function_ref<std::string(Mark, unsigned, llvm::StringRef)> replace) {
  std::string result;
  for (;;) {
    const auto [before, marked] = text.split(mark_open);
    result += before;
    if (marked.empty()) return result;
    const auto [digits, rest] = marked.drop_front().split(mark_close);
    unsigned number = 0;
    digits.getAsInteger(10, number);
    const std::string replacement = replace(static_cast<Mark>(marked.front()), number, rest);
    // `a/` and `*b` must not make a comment.
    if (result.ends_with('/') && replacement.starts_with('*')) result += ' ';
    result += replacement;
    text = rest;
  }
}

}  // namespace galpi::tool

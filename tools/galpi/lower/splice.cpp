#include "lower/splice.hpp"

#include <vector>

namespace galpi::tool {
namespace {

// The name that a macro such as `#define si_pid _sifields._kill.si_pid` gives of itself.
Code unexpanded(const Tokens& tokens, unsigned token) {
  const std::string name = tokens.spelling(token);
  return "\n#pragma push_macro(\"" + name + "\")\n#undef " + name + "\n" + name +
         "\n#pragma pop_macro(\"" + name + "\")\n" + Code::of(piece::Line{tokens.line(token)});
}

}  // namespace

Code splice(const Tokens& tokens, Span span, llvm::ArrayRef<CodeEdit> edits,
            llvm::function_ref<Code(unsigned)> gap, Purpose purpose) {
  namespace tok = clang::tok;
  Code result;
  bool was_expanded = false;
  for (unsigned i = span.first; i <= span.last;) {
    const auto macro = tokens.macro_call(i);
    const Span call = macro.value_or(Span{i, i});
    const bool is_edited = !edits.empty() && edits.front().span.first == i;
    const bool is_intact = call.first == i && call.last <= span.last &&
                           (edits.empty() || edits.front().span.first > call.last) &&
                           (purpose != Purpose::moved || tokens.counters_in(call).empty());
    const bool is_expanded = !is_intact && macro;
    if (i != span.first) {
      const Code between = gap(i);
      // New text must not run into the token beside it.
      const bool may_join = is_expanded || was_expanded || (is_edited && tokens.is_word(i - 1)) ||
                            (!is_edited && tokens.is_word(i) && tokens.is(i - 1, tok::r_paren) &&
                             !result.ends_with(')'));
      const bool is_scope = between.is(" ") && is_expanded && tokens.is(i, tok::coloncolon) &&
                            tokens.is(i - 1, tok::identifier);
      if (!is_scope) result += between.empty() && may_join ? " " : between;
    }
    was_expanded = is_expanded;
    if (is_edited) {
      result += edits.front().code;
      i = edits.front().span.last + 1;
      edits = edits.drop_front();
    } else if (is_intact) {
      result += tokens.text(call).str();
      i = call.last + 1;
    } else if (purpose != Purpose::reading && tokens.would_expand_again(i)) {
      result += unexpanded(tokens, i++);
    } else {
      result += tokens.spelling(i++);
    }
  }
  return result;
}

std::string splice_text(const Tokens& tokens, Span span, llvm::ArrayRef<Edit> edits,
                        llvm::function_ref<std::string(unsigned)> gap, Purpose purpose) {
  std::vector<CodeEdit> converted;
  converted.reserve(edits.size());
  for (const Edit& edit : edits) converted.push_back({edit.span, edit.text});
  return splice(
             tokens, span, converted, [&](unsigned token) { return Code(gap(token)); }, purpose)
      .text();
}

}  // namespace galpi::tool

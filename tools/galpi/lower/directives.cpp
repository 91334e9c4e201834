#include "lower/directives.hpp"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

#include <array>
#include <vector>

#include "lower/refusal.hpp"

namespace galpi::tool {
namespace {

constexpr std::array macro_pragmas = {"push_macro", "pop_macro"};
constexpr std::array loop_pragmas = {
    "unroll",     "nounroll",     "unroll_and_jam", "nounroll_and_jam", "clang loop",
    "GCC unroll", "GCC nounroll", "GCC ivdep",      "GCC novector",     "omp"};

// A directive, or a token outside any. Offsets are those of the file.
struct Item {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_directive = false;
  std::vector<llvm::StringRef> words{};  // The identifiers that a directive begins with.

  [[nodiscard]] llvm::StringRef name() const { return words.empty() ? "" : words.front(); }
  [[nodiscard]] bool opens() const { return name().starts_with("if"); }
  [[nodiscard]] bool closes() const { return name() == "endif"; }
  [[nodiscard]] bool is_conditional() const {
    return opens() || closes() || name().starts_with("el");
  }
  // The entry of `list` that the pragma begins with, if any.
  [[nodiscard]] llvm::StringRef pragma_in(llvm::ArrayRef<const char*> list) const {
    if (name() != "pragma") return "";
    const std::string text = llvm::join(llvm::drop_begin(words), " ") + " ";
    const auto* found = llvm::find_if(
        list, [&](const char* each) { return text.starts_with(each + std::string(" ")); });
    return found == list.end() ? "" : *found;
  }
};

// `part` lies in the file's own buffer.
std::vector<Item> items_in(const Tokens& tokens, llvm::StringRef part) {
  namespace tok = clang::tok;
  const llvm::StringRef file = tokens.source();
  std::vector<Item> items;
  clang::Lexer lexer({}, tokens.language(), file.begin(), part.begin(), file.end());
  const auto position = [&] {
    return static_cast<std::size_t>(lexer.getBufferLocation() - file.begin());
  };
  clang::Token token{};
  for (lexer.LexFromRawLexer(token);
       token.isNot(tok::eof) && lexer.getBufferLocation() <= part.end();
       lexer.LexFromRawLexer(token)) {
    Item item{.begin = position() - token.getLength(),
              .is_directive = token.is(tok::hash) && token.isAtStartOfLine()};
    if (item.is_directive) {
      lexer.setParsingPreprocessorDirective(true);
      for (lexer.LexFromRawLexer(token); token.is(tok::raw_identifier);
           lexer.LexFromRawLexer(token)) {
        item.words.push_back(token.getRawIdentifier());
      }
      while (!token.isOneOf(tok::eod, tok::eof)) lexer.LexFromRawLexer(token);
    }
    item.end = position();
    items.push_back(std::move(item));
  }
  return items;
}

bool is_balanced(llvm::ArrayRef<Item> items) {
  int depth = 0;
  for (const Item& item : items) {
    if (item.is_conditional() && !item.opens() && depth == 0) return false;
    depth += item.opens() ? 1 : item.closes() ? -1 : 0;
  }
  return depth == 0;
}

bool has_code(llvm::ArrayRef<Item> items) {
  return llvm::any_of(items, [](const Item& item) { return !item.is_directive; });
}

// The items up to the next directive of the group that they are in.
llvm::ArrayRef<Item> first_arm(llvm::ArrayRef<Item> items) {
  int depth = 0;
  return items.take_while([&](const Item& item) {
    if (depth == 0 && item.is_conditional() && !item.opens()) return false;
    depth += item.opens() ? 1 : item.closes() ? -1 : 0;
    return true;
  });
}

// The conditionals among `items`, with `mark` in each arm that would give other code than the
// parser read, and nothing in the rest.
std::string skeleton(const Tokens& tokens, llvm::ArrayRef<Item> items, const std::string& mark,
                     const Replacements& replacements) {
  struct Arm {
    const Item* head;
    llvm::ArrayRef<Item> items;
    bool was_read;
  };
  std::string text;
  while (!(items = items.drop_until([](const Item& item) { return item.opens(); })).empty()) {
    std::vector<Arm> arms;
    while (!items.front().closes()) {
      const auto inside = first_arm(items.drop_front());
      arms.push_back({&items.front(), inside, !tokens.is_skipped(items.front().end)});
      items = items.drop_front(inside.size() + 1);
    }
    if (llvm::none_of(arms, [](const Arm& arm) { return has_code(arm.items); })) continue;
    const bool read_has_code =
        llvm::any_of(arms, [](const Arm& arm) { return arm.was_read && has_code(arm.items); });
    for (const Arm& arm : arms) {
      text +=
          replaced(tokens.source(), tokens.source().slice(arm.head->begin, arm.head->end).rtrim(),
                   replacements) +
          "\n";
      if (arm.was_read) {
        text += skeleton(tokens, arm.items, mark, replacements);
      } else if (has_code(arm.items) || read_has_code) {
        text += mark;
      }
    }
    if (read_has_code && arms.back().head->name() != "else") text += "#else\n" + mark;
    text += "#endif\n";
  }
  return text;
}

}  // namespace

void check_directives(const Tokens& tokens, Span body) {
  const std::vector<Item> items = items_in(tokens, tokens.text(body));
  const clang::SourceLocation place = tokens.location(body.first);
  for (const Item& item : items) {
    const llvm::StringRef name = item.name();
    if (name == "define" || name == "undef" || name == "include" || name == "line") {
      refuse(place, "its body holds #" + name.str());
    }
    if (const llvm::StringRef pragma = item.pragma_in(macro_pragmas); !pragma.empty()) {
      refuse(place, "its body holds #pragma " + pragma.str());
    }
  }
  // Such a pragma acts on declarations that lowering moves, or must stand first in its block.
  if (tokens.has_setting_pragma(body)) {
    refuse(place, "its body holds a #pragma that sets packing or floating point");
  }
  if (tokens.is_packed(body.first)) refuse(place, "a #pragma pack would apply to its frame");
  for (const CounterUse& use : tokens.counters_in(body)) {
    if (llvm::any_of(items, [&](const Item& item) {
          return item.is_directive && item.begin <= use.offset && use.offset < item.end;
        })) {
      refuse(place, "a directive in its body uses __COUNTER__");
    }
  }
  if (!is_balanced(items)) refuse(place, "an #if reaches across the edge of its body");
}

std::string active_gap(const Tokens& tokens, unsigned token, bool before_loop) {
  const llvm::StringRef gap = tokens.gap_before(token);
  if (gap.trim().empty()) return gap.str();
  const std::vector<Item> items = items_in(tokens, gap);
  const llvm::StringRef file = tokens.source();
  const bool keeps_conditionals = is_balanced(items) && !has_code(items);
  std::string text;
  auto copied = static_cast<std::size_t>(gap.begin() - file.begin());
  for (const Item& item : items) {
    const bool is_skipped = !keeps_conditionals && tokens.is_skipped(item.begin);
    // What is no directive here is a macro that gives no token, such as a _Pragma.
    const bool is_hint =
        before_loop && (!item.is_directive || !item.pragma_in(loop_pragmas).empty());
    if (!is_skipped && !is_hint && (keeps_conditionals || !item.is_conditional())) continue;
    if (!tokens.is_skipped(copied)) text += file.slice(copied, item.begin);
    copied = item.end;
  }
  return text + std::string(file.begin() + copied, gap.end());
}

std::string with_other_arms(const Tokens& tokens, Span body, const std::string& lowered,
                            const Replacements& replacements, bool line_directives) {
  const std::string problem = "galpi lowered this coroutine for another arm of an #if in it";
  const bool has_own_text = !tokens.macro_call(body.first) && !tokens.macro_call(body.last) &&
                            tokens.counters_in(body).empty();
  const std::string tests =
      skeleton(tokens, items_in(tokens, tokens.text(body)),
               has_own_text ? "#define GALPI_LOWERED_OTHER_ARM\n" : "#error \"" + problem + "\"\n",
               replacements);
  if (tests.empty()) return lowered;
  const auto at = [&](unsigned token) {
    return line_directives ? line_directive(tokens.line(token), tokens.file_name(token)) : "";
  };
  if (!has_own_text) return "\n" + tests + at(body.first) + lowered;
  return "\n" + tests + "#ifdef GALPI_LOWERED_OTHER_ARM\n#undef GALPI_LOWERED_OTHER_ARM\n" +
         at(body.first) + replaced(tokens.source(), tokens.text(body), replacements) + "\n#else\n" +
         at(body.first) + lowered + "\n#endif\n" + at(body.last);
}

std::string use_up_counters(const Tokens& tokens, Span span) {
  std::string text;
  for (const CounterUse& use : tokens.counters_in(span)) {
    text += "#if __COUNTER__ != " + std::to_string(use.value) +
            "\n#error \"galpi lowered this file with other values of __COUNTER__\"\n#endif\n";
  }
  return text;
}

std::string line_directive(unsigned line, llvm::StringRef file) {
  std::string name;
  for (const char c : file) {
    name += c == '"' || c == '\\' ? std::string{'\\', c} : c == '\n' ? "\\n" : std::string{c};
  }
  return "#line " + std::to_string(line) + " \"" + name + "\"\n";
}

}  // namespace galpi::tool

#include "lower/formatting.hpp"

#include <clang/Format/Format.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace galpi::tool {
namespace {

namespace format = clang::format;

constexpr unsigned indent_width = 2;
constexpr unsigned column_limit = 100;

constexpr llvm::StringLiteral body_begin_mark = "GALPI_LOWERED_BEGIN";
constexpr llvm::StringLiteral body_end_mark = "GALPI_LOWERED_END";

// The formatter searches the layouts of a lambda's whole body as one line, which is very slow. So
// it is shown each resume function as a block, and the coroutines inside another one by themselves.
constexpr llvm::StringLiteral head_stand_in = "galpi_lowered_resume_function";
constexpr llvm::StringLiteral inner_stand_in = "galpi_lowered_inner_coroutine";

struct Simplified {
  std::string text;
  std::vector<llvm::StringRef> heads;
  std::vector<llvm::StringRef> inner_bodies;
};

Simplified simplify(llvm::StringRef statements) {
  Simplified result;
  const char* inner_begin = nullptr;
  int depth = statements.ltrim().starts_with(body_begin_mark) ? -1 : 0;
  for (const llvm::StringRef line : llvm::split(statements, '\n')) {
    if (line == body_begin_mark && ++depth == 1) inner_begin = line.begin();
    if (depth <= 0) {
      const bool is_head =
          (line.starts_with("const auto ") && line.ends_with("-> galpi_lowered::Next {")) ||
          line.starts_with("return [&](galpi_lowered::Private)");
      if (is_head) result.heads.push_back(line);
      result.text += is_head ? "if (" + head_stand_in.str() + ") {\n" : line.str() + "\n";
    }
    if (line == body_end_mark && depth-- == 1) {
      result.inner_bodies.emplace_back(inner_begin, line.end() - inner_begin);
      // The comment keeps the lambda's body on lines of its own.
      result.text += inner_stand_in.str() + ";  //\n";
    }
  }
  return result;
}

std::size_t indent_of_last_line(llvm::StringRef text) {
  const llvm::StringRef line = text.substr(text.rfind('\n') + 1);
  return line.size() - line.ltrim(" \t").size();
}

// Returns whole lines, indented to `depth`, without the last line break.
std::string formatted(llvm::StringRef statements, std::size_t depth,
                      const format::FormatStyle& style) {
  const Simplified simplified = simplify(statements);
  // Enclosing blocks make the formatter indent as far as is wanted.
  std::string code = "void f() ";
  for (std::size_t i = 0; i < depth; ++i) code += "{\n";
  code += llvm::StringRef(simplified.text).trim();
  for (std::size_t i = 0; i < depth; ++i) code += "\n}";
  const auto changes =
      format::reformat(style, code, {clang::tooling::Range(0, static_cast<unsigned>(code.size()))});
  code = llvm::cantFail(clang::tooling::applyAllReplacements(code, changes));
  llvm::StringRef inside = code;
  for (std::size_t i = 0; i < depth; ++i) inside = inside.split('{').second.rsplit('}').first;
  std::string text = inside.ltrim('\n').rtrim().str();

  std::size_t at = 0;
  for (const llvm::StringRef head : simplified.heads) {
    at = text.rfind("if (", text.find(head_stand_in, at));
    text.replace(at, text.find('{', at) + 1 - at, head);
  }
  at = 0;
  for (const llvm::StringRef inner : simplified.inner_bodies) {
    at = text.find(inner_stand_in, at);
    const std::size_t line = text.rfind('\n', at) + 1;
    const std::size_t indent = indent_of_last_line(llvm::StringRef(text).take_front(at));
    const std::string body =
        formatted(inner, std::max<std::size_t>(indent / indent_width, 1), style);
    text.replace(line, text.find('\n', at) - line, body);
    at = line + body.size();
  }
  return text;
}

// Indents each line by the brackets that are open, and changes nothing else.
std::string indented(const std::string& text, std::size_t depth) {
  namespace tok = clang::tok;
  const clang::LangOptions language = format::getFormattingLangOpts();
  const char* copied = text.c_str();
  clang::Lexer lexer({}, language, copied, copied, copied + text.size());
  lexer.SetCommentRetentionState(true);
  std::string result;
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    const char* const end = lexer.getBufferLocation();
    const char* const begin = end - token.getLength();
    const llvm::StringRef space(copied, static_cast<std::size_t>(begin - copied));
    if (token.isOneOf(tok::r_brace, tok::r_paren) && depth > 0) --depth;
    if (space.contains('\n')) {
      result += space.take_front(space.rfind('\n') + 1);
      result.append(token.is(tok::hash) ? 0 : depth * indent_width, ' ');
    } else {
      result += space;
    }
    if (token.isOneOf(tok::l_brace, tok::l_paren)) ++depth;
    result.append(begin, end);
    copied = end;
  }
  return result + copied;
}

format::FormatStyle style_for(const Tokens& tokens, Span span) {
  format::FormatStyle style = format::getGoogleStyle(format::FormatStyle::LK_Cpp);
  style.Standard = format::FormatStyle::LS_Cpp20;
  style.ColumnLimit = column_limit;
  style.IndentWidth = indent_width;
  style.DerivePointerAlignment = false;
  style.LineEnding = format::FormatStyle::LE_LF;
  style.AllowShortCaseLabelsOnASingleLine = true;
  style.StatementMacros = {body_begin_mark.str(), body_end_mark.str()};
  style.AlignTrailingComments.Kind = format::FormatStyle::TCAS_Never;
  // Nothing may change but white space, and not even that where a macro might turn it into text.
  style.BreakStringLiterals = false;
  style.ReflowComments = false;
  style.RawStringFormats.clear();
  style.SortUsingDeclarations = format::FormatStyle::SUD_Never;
  style.LambdaBodyIndentation = format::FormatStyle::LBI_OuterScope;
  style.FixNamespaceComments = false;
  for (unsigned i = span.first; i <= span.last; ++i) {
    const auto call = tokens.macro_call(i);
    if (!call || call->first != i) continue;
    const std::string name = tokens.text(*call).split('(').first.rtrim().str();
    if (!llvm::is_contained(style.WhitespaceSensitiveMacros, name)) {
      style.WhitespaceSensitiveMacros.push_back(name);
    }
  }
  return style;
}

}  // namespace

std::string format_body(const Tokens& tokens, const Edit& body, bool keep_lines) {
  const auto indent_at = [&](unsigned token) {
    return indent_of_last_line(tokens.source().take_front(tokens.offset(token)));
  };
  const std::size_t depth =
      std::min(indent_at(body.span.first), indent_at(body.span.last)) / indent_width;
  if (keep_lines) return indented(body.text, depth);
  const llvm::StringRef inside = llvm::StringRef(body.text).drop_front().drop_back();
  return "{\n" + formatted(inside, depth + 1, style_for(tokens, body.span)) + "\n" +
         std::string(depth * indent_width, ' ') + "}";
}

}  // namespace galpi::tool

#include "lower/formatting.hpp"

#include <clang/Format/Format.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

namespace galpi::tool {
namespace {

namespace format = clang::format;

constexpr unsigned indent_width = 2;
constexpr unsigned column_limit = 100;

// The formatter searches the layouts of a lambda's whole body as one line, which is very slow. So
// it is shown each resume function as a block.
constexpr std::string_view disguise = "if (galpi_lowered::resume) {";

std::pair<std::string, std::vector<std::string>> disguise_resume_functions(llvm::StringRef text) {
  std::string disguised;
  std::vector<std::string> heads;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    const bool is_head =
        line.starts_with("const auto ") && line.ends_with("-> galpi_lowered::Next {");
    if (is_head) heads.push_back(line.str());
    disguised += is_head ? disguise : std::string_view(line);
    disguised += '\n';
  }
  return {disguised, heads};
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
  return result;
}

format::FormatStyle style_for(const Tokens& tokens, Span span) {
  format::FormatStyle style = format::getGoogleStyle(format::FormatStyle::LK_Cpp);
  style.Standard = format::FormatStyle::LS_Cpp20;
  style.ColumnLimit = column_limit;
  style.IndentWidth = indent_width;
  style.DerivePointerAlignment = false;
  style.LineEnding = format::FormatStyle::LE_LF;
  style.AllowShortCaseLabelsOnASingleLine = true;
  style.StatementMacros = {"GALPI_LOWERED_BEGIN", "GALPI_LOWERED_END"};
  style.AlignTrailingComments.Kind = format::FormatStyle::TCAS_Never;
  // Nothing may change but white space, and not even that where a macro might turn it into text.
  style.BreakStringLiterals = false;
  style.ReflowComments = false;
  style.RawStringFormats.clear();
  style.SortUsingDeclarations = format::FormatStyle::SUD_Never;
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
  const llvm::StringRef before = tokens.source().take_front(tokens.offset(body.span.first));
  const llvm::StringRef after = tokens.source().take_front(tokens.offset(body.span.last));
  const auto indent_of = [](llvm::StringRef text) {
    const llvm::StringRef line = text.substr(text.rfind('\n') + 1);
    return line.size() - line.ltrim(" \t").size();
  };
  // Enclosing blocks make the formatter indent the body as far as the source does.
  const std::size_t depth = std::min(indent_of(before), indent_of(after)) / indent_width;
  if (keep_lines) return indented(body.text, depth);
  std::string code;
  for (std::size_t i = 0; i < depth; ++i) code += "{\n";
  const auto [disguised, heads] = disguise_resume_functions(body.text);
  code += "void f() " + disguised;
  for (std::size_t i = 0; i < depth; ++i) code += "\n}";

  const auto changes =
      format::reformat(style_for(tokens, body.span), code,
                       {clang::tooling::Range(0, static_cast<unsigned>(code.size()))});
  std::string formatted = llvm::cantFail(clang::tooling::applyAllReplacements(code, changes));
  std::size_t at = 0;
  for (const std::string& head : heads) {
    at = formatted.find(disguise, at);
    formatted.replace(at, disguise.size(), head);
  }
  llvm::StringRef text = llvm::StringRef(formatted).split("void f()").second.ltrim();
  for (std::size_t i = 0; i < depth; ++i) text = text.rtrim().drop_back();
  return text.rtrim().str();
}

}  // namespace galpi::tool

#include "lower/formatting.hpp"

#include <clang/Format/Format.h>

namespace galpi::tool {
namespace {

namespace format = clang::format;

constexpr unsigned indent_width = 2;
constexpr unsigned column_limit = 100;

format::FormatStyle style_for(const Tokens& tokens, Span span, bool keep_lines) {
  format::FormatStyle style = format::getGoogleStyle(format::FormatStyle::LK_Cpp);
  style.Standard = format::FormatStyle::LS_Cpp20;
  style.ColumnLimit = keep_lines ? 0 : column_limit;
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
  std::string code;
  for (std::size_t i = 0; i < depth; ++i) code += "{\n";
  code += "void f() " + body.text;
  for (std::size_t i = 0; i < depth; ++i) code += "\n}";

  const auto changes =
      format::reformat(style_for(tokens, body.span, keep_lines), code,
                       {clang::tooling::Range(0, static_cast<unsigned>(code.size()))});
  const std::string formatted = llvm::cantFail(clang::tooling::applyAllReplacements(code, changes));
  llvm::StringRef text = llvm::StringRef(formatted).split("void f()").second.ltrim();
  for (std::size_t i = 0; i < depth; ++i) text = text.rtrim().drop_back();
  return text.rtrim().str();
}

}  // namespace galpi::tool

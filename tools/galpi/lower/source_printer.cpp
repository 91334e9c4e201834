#include "lower/source_printer.hpp"

#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>

#include "driver/files.hpp"
#include "lower/directives.hpp"
#include "lower/support_code.hpp"

namespace galpi::tool {
namespace {

// Clang gives these warnings only in the main file, which a header now is part of.
constexpr llvm::StringLiteral header_begin = R"(#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunused"
#pragma clang diagnostic ignored "-Wunused-macros"
#pragma clang diagnostic ignored "-Wunused-member-function"
#pragma clang diagnostic ignored "-Wunused-template"
#endif
)";
constexpr llvm::StringLiteral header_end =
    "#ifdef __clang__\n#pragma clang diagnostic pop\n#endif\n";

// GCC spares the main file this warning. Under `#line`, nothing seems to be in the main file.
constexpr llvm::StringLiteral main_file_allowance = R"(#ifndef __clang__
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif
)";

class SourcePrinter {
 public:
  SourcePrinter(const std::deque<LoweredFile>& files, const IncludeRecorder& includes,
                const Inlining& inlining, SourceOptions options)
      : includes_(&includes),
        sources_(&includes.preprocessor().getSourceManager()),
        options_(options),
        inlining_(&inlining),
        ending_(sources_->getBufferData(sources_->getMainFileID()).detectEOL()) {
    for (const LoweredFile& file : files) {
      if (file.support().empty()) continue;
      lowered_[file.tokens().file()] = &file;
      support_.insert(file.support().begin(), file.support().end());
    }
    if (!support_.empty()) support_place_ = place_for_support(files, inlining);
  }

  [[nodiscard]] std::string main_file() const {
    const clang::FileID file = sources_->getMainFileID();
    const bool has_mark = sources_->getBufferData(file).starts_with(byte_order_mark);
    const std::string allowance = options_.line_directives ? main_file_allowance.str() : "";
    return (has_mark ? byte_order_mark.str() : "") + lines(allowance + line_of(file, 0)) +
           contents(file);
  }

 private:
  [[nodiscard]] std::string lines(llvm::StringRef text) const {
    return with_line_endings(text, ending_);
  }

  [[nodiscard]] std::string line_of(clang::FileID file, unsigned offset) const {
    if (!options_.line_directives) return "";
    const clang::PresumedLoc place =
        sources_->getPresumedLoc(sources_->getComposedLoc(file, offset));
    return line_directive(place.getLine(), place.getFilename());
  }

  // Without its byte order mark.
  [[nodiscard]] std::string contents(clang::FileID file) const {
    const llvm::StringRef source = sources_->getBufferData(file);
    Replacements replacements;
    if (source.starts_with(byte_order_mark)) replacements[{0, byte_order_mark.size()}] = "";
    if (support_place_.first == file) {
      const unsigned offset = support_place_.second;
      const bool is_start = offset == 0 || source.take_front(offset) == byte_order_mark;
      replacements[{offset, offset}] =
          lines((is_start ? "" : "\n") +
                (options_.line_directives ? line_directive(1, "<galpi lower>") : "") +
                support_code(support_) + line_of(file, offset));
    }
    for (const Directive& directive : includes_->directives()) {
      if (directive.file != file) continue;
      if (auto text = replacement_for(directive))
        replacements[{directive.begin, directive.end}] = std::move(*text);
    }
    const LoweredFile* lowered = lowered_.lookup(file);
    return lowered != nullptr ? lowered->text(replacements)
                              : replaced(source, source, replacements);
  }

  [[nodiscard]] std::optional<std::string> replacement_for(const Directive& directive) const {
    using Kind = Directive::Kind;
    const bool is_in_main = directive.file == sources_->getMainFileID();
    if (inlining_->files().contains(directive.entered))
      return copy_of_header(directive, is_in_main);
    // A directive may be continued over several lines.
    const auto breaks =
        sources_->getBufferData(directive.file).slice(directive.begin, directive.end).count('\n');
    std::string padding = lines(std::string(breaks, '\n'));
    if (inlining_->repeats_copied_header(directive)) return padding;
    if (directive.kind == Kind::pragma_once)
      return is_in_main ? std::nullopt : std::optional(padding);
    if (is_in_main && !options_.is_relocated) return std::nullopt;
    if (directive.kind == Kind::has_include) return operand_from_anywhere(directive);
    if (directive.kind == Kind::include && !directive.is_quoted) return std::nullopt;
    return padding + "#include " + operand_from_anywhere(directive);
  }

  [[nodiscard]] std::string copy_of_header(const Directive& directive, bool is_outermost) const {
    const std::string name = '"' + directive.name + '"';
    std::string text = lines((is_outermost ? header_begin.str() : "") + "// Start of " + name +
                             ".\n" + line_of(directive.entered, 0));
    text += contents(directive.entered);
    // Two breaks, because its last line may end in a backslash.
    return text + lines("\n\n// End of " + name + ".\n" + (is_outermost ? header_end.str() : "") +
                        line_of(directive.file, directive.end));
  }

  // `<name>` where that finds the same file, since it keeps a system header one.
  [[nodiscard]] std::string operand_from_anywhere(const Directive& directive) const {
    const bool needs_path = directive.kind == Directive::Kind::include_next ||
                            includes_->is_found_beside(directive) || is_in_quoted_folder(directive);
    if (!needs_path || !directive.found) return '<' + directive.name + '>';
    llvm::SmallString<256> path(directive.found->getName());
    sources_->getFileManager().makeAbsolutePath(path);
    llvm::sys::path::remove_dots(path);
    const std::string text(path);
    return path.str().contains('"') ? '<' + text + '>' : '"' + text + '"';
  }

  [[nodiscard]] bool is_in_quoted_folder(const Directive& directive) const {
    const clang::HeaderSearch& search = includes_->preprocessor().getHeaderSearchInfo();
    return std::any_of(search.quoted_dir_begin(), search.quoted_dir_end(),
                       [&](const clang::DirectoryLookup& folder) {
                         return sources_->getFileManager()
                             .getOptionalFileRef((folder.getName() + "/" + directive.name).str())
                             .has_value();
                       });
  }

  const IncludeRecorder* includes_;
  const clang::SourceManager* sources_;
  SourceOptions options_;
  const Inlining* inlining_;
  llvm::StringRef ending_;
  llvm::DenseMap<clang::FileID, const LoweredFile*> lowered_;
  std::set<Support> support_;
  std::pair<clang::FileID, unsigned> support_place_;
};

}  // namespace

std::string print_source(const std::deque<LoweredFile>& files, const IncludeRecorder& includes,
                         const Inlining& inlining, SourceOptions options) {
  return SourcePrinter(files, includes, inlining, options).main_file();
}

}  // namespace galpi::tool

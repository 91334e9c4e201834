#include "lower/include_recorder.hpp"

#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

namespace galpi::tool {
namespace {

class DirectiveListener : public clang::PPCallbacks {
 public:
  DirectiveListener(const clang::Preprocessor& preprocessor, std::vector<Directive>& directives)
      : sources_(&preprocessor.getSourceManager()),
        language_(&preprocessor.getLangOpts()),
        directives_(&directives) {}

  void InclusionDirective(clang::SourceLocation hash, const clang::Token& keyword,
                          llvm::StringRef name, bool is_angled, clang::CharSourceRange operand,
                          clang::OptionalFileEntryRef found, llvm::StringRef /*folder*/,
                          llvm::StringRef /*relative*/, const clang::Module* /*module*/,
                          bool /*is_imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    clang::SourceLocation end = operand.getEnd();
    if (operand.getBegin().isMacroID()) {
      end = sources_->getExpansionRange(operand.getBegin()).getEnd();
      end = clang::Lexer::getLocForEndOfToken(end, 0, *sources_, *language_);
    }
    const bool is_next = keyword.getIdentifierInfo()->isStr("include_next");
    Directive& directive = add(is_next ? Directive::Kind::include_next : Directive::Kind::include,
                               hash, sources_->getFileOffset(end) - sources_->getFileOffset(hash));
    directive.name = name;
    directive.is_quoted = !is_angled;
    directive.found = found;
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        clang::SourceLocation /*place*/) override {
    if (reason == LexedFileChangeReason::EnterFile && !directives_->empty())
      directives_->back().entered = file;
  }

  void HasInclude(clang::SourceLocation operand, llvm::StringRef name, bool is_angled,
                  clang::OptionalFileEntryRef found,
                  clang::SrcMgr::CharacteristicKind /*kind*/) override {
    const clang::SourceLocation place = sources_->getSpellingLoc(operand);
    if (is_angled ||
        sources_->getFileID(place) != sources_->getFileID(sources_->getExpansionLoc(operand)))
      return;
    Directive& directive = add(Directive::Kind::has_include, place, name.size() + 2);
    directive.name = name;
    directive.is_quoted = true;
    directive.found = found;
  }

  void PragmaDirective(clang::SourceLocation place,
                       clang::PragmaIntroducerKind /*introducer*/) override {
    if (!place.isFileID()) return;
    const auto [file, offset] = sources_->getDecomposedLoc(place);
    const llvm::StringRef line = sources_->getBufferData(file).substr(offset).split('\n').first;
    llvm::SmallVector<llvm::StringRef> match;
    if (once_.match(line, &match)) add(Directive::Kind::pragma_once, place, match.front().size());
  }

 private:
  Directive& add(Directive::Kind kind, clang::SourceLocation place, std::size_t size) {
    Directive& directive = directives_->emplace_back();
    directive.kind = kind;
    std::tie(directive.file, directive.begin) = sources_->getDecomposedLoc(place);
    directive.end = directive.begin + static_cast<unsigned>(size);
    return directive;
  }

  const clang::SourceManager* sources_;
  const clang::LangOptions* language_;
  std::vector<Directive>* directives_;
  llvm::Regex once_{R"(^(#[[:blank:]]*pragma[[:blank:]]+once|_Pragma *\( *"once" *\)))"};
};

}  // namespace

void IncludeRecorder::watch(clang::Preprocessor& preprocessor) {
  preprocessor_ = &preprocessor;
  directives_.clear();
  preprocessor.addPPCallbacks(std::make_unique<DirectiveListener>(preprocessor, directives_));
}

bool IncludeRecorder::is_found_beside(const Directive& directive) const {
  const auto includer = preprocessor_->getSourceManager().getFileEntryRefForID(directive.file);
  if (!includer || !directive.is_quoted || !directive.found) return false;
  llvm::SmallString<256> path = includer->getDir().getName();
  llvm::sys::path::append(path, directive.name);
  return preprocessor_->getFileManager().getOptionalFileRef(path) == directive.found;
}

}  // namespace galpi::tool

#include "lower/token_recorder.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

namespace galpi::tool {

class TokenRecorder::Callbacks : public clang::PPCallbacks {
 public:
  explicit Callbacks(TokenRecorder& recorder)
      : recorder_(&recorder),
        sources_(&recorder.preprocessor_->getSourceManager()),
        counter_(recorder.preprocessor_->getIdentifierInfo("__COUNTER__")) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& /*definition*/,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    if (name.getIdentifierInfo() != counter_) return;
    const auto [file, offset] = sources_->getDecomposedExpansionLoc(name.getLocation());
    recorder_->file(file).reading.counters.push_back(
        {.offset = offset, .value = recorder_->preprocessor_->getCounterValue()});
  }

  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation last_name) override {
    const auto [file, begin] = sources_->getDecomposedLoc(range.getBegin());
    const llvm::StringRef text = sources_->getBufferData(file);
    const std::size_t hash = text.rfind('#', sources_->getFileOffset(last_name));
    recorder_->file(file).reading.skipped.push_back({begin, static_cast<unsigned>(hash)});
  }

 private:
  TokenRecorder* recorder_;
  const clang::SourceManager* sources_;
  const clang::IdentifierInfo* counter_;
};

TokenRecorder::File& TokenRecorder::file(clang::FileID id) {
  const auto [entry, is_new] = files_.try_emplace(id);
  if (is_new) entry->second.is_selected = filter_.selects(preprocessor_->getSourceManager(), id);
  return entry->second;
}

void TokenRecorder::watch(clang::Preprocessor& preprocessor) {
  preprocessor_ = &preprocessor;
  files_.clear();
  preprocessor.setTokenWatcher(
      [this, current = clang::FileID(),
       file = static_cast<File*>(nullptr)](const clang::Token& token) mutable {
        if (token.isAnnotation() || token.is(clang::tok::eof)) return;
        const clang::SourceManager& sources = preprocessor_->getSourceManager();
        const clang::SourceLocation place = sources.getExpansionLoc(token.getLocation());
        if (file == nullptr || !sources.isInFileID(place, current)) {
          current = sources.getFileID(place);
          file = &this->file(current);
        }
        if (file->is_selected) file->reading.tokens.push_back(token);
      });
  preprocessor.addPPCallbacks(std::make_unique<Callbacks>(*this));
}

const Tokens& TokenRecorder::tokens_of(clang::FileID file) {
  preprocessor_->setTokenWatcher(nullptr);
  File& recorded = files_[file];
  return recorded.tokens ? *recorded.tokens
                         : recorded.tokens.emplace(*preprocessor_, file, recorded.reading);
}

}  // namespace galpi::tool

#include "lower/token_recorder.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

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

// The parser gets such a token for `#pragma` and `_Pragma` alike.
void TokenRecorder::note_pragma(const clang::Token& token) {
  namespace tok = clang::tok;
  if (!token.isOneOf(tok::annot_pragma_pack, tok::annot_pragma_align, tok::annot_pragma_msstruct,
                     tok::annot_pragma_fp, tok::annot_pragma_fp_contract,
                     tok::annot_pragma_fenv_access, tok::annot_pragma_fenv_round,
                     tok::annot_pragma_cx_limited_range, tok::annot_pragma_float_control)) {
    return;
  }
  const auto [id, offset] =
      preprocessor_->getSourceManager().getDecomposedExpansionLoc(token.getLocation());
  file(id).reading.setting_pragmas.push_back(offset);
  if (token.isNot(tok::annot_pragma_pack)) return;

  using clang::Sema;
  const auto& pack = *static_cast<const Sema::PragmaPackInfo*>(token.getAnnotationValue());
  if ((pack.Action & Sema::PSK_Push) != 0) {
    packing_.push_back({.label = pack.SlotLabel, .is_packed = packing_.back().is_packed});
  }
  for (bool pops = (pack.Action & Sema::PSK_Pop) != 0; pops && packing_.size() > 1;) {
    pops = !pack.SlotLabel.empty() && packing_.back().label != pack.SlotLabel;
    packing_.pop_back();
  }
  if (pack.Action == Sema::PSK_Reset) packing_.back().is_packed = false;
  if ((pack.Action & Sema::PSK_Set) != 0) packing_.back().is_packed = true;
}

void TokenRecorder::watch(clang::Preprocessor& preprocessor) {
  preprocessor_ = &preprocessor;
  files_.clear();
  packing_ = {{}};
  preprocessor.setTokenWatcher(
      [this, current = clang::FileID(),
       file = static_cast<File*>(nullptr)](const clang::Token& token) mutable {
        if (token.isAnnotation()) return note_pragma(token);
        if (token.is(clang::tok::eof)) return;
        const clang::SourceManager& sources = preprocessor_->getSourceManager();
        const clang::SourceLocation place = sources.getExpansionLoc(token.getLocation());
        if (file == nullptr || !sources.isInFileID(place, current)) {
          current = sources.getFileID(place);
          file = &this->file(current);
        }
        if (!file->is_selected) return;
        file->reading.tokens.push_back(token);
        file->reading.packed.push_back(packing_.back().is_packed);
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

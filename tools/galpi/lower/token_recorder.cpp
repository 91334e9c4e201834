#include "lower/token_recorder.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

namespace galpi::tool {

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
          const auto [entry, is_new] = files_.try_emplace(current);
          file = &entry->second;
          if (is_new) file->is_selected = filter_.selects(sources, current);
        }
        if (file->is_selected) file->read.push_back(token);
      });
}

const Tokens& TokenRecorder::tokens_of(clang::FileID file) {
  preprocessor_->setTokenWatcher(nullptr);
  File& recorded = files_[file];
  return recorded.tokens ? *recorded.tokens
                         : recorded.tokens.emplace(*preprocessor_, file, recorded.read);
}

}  // namespace galpi::tool

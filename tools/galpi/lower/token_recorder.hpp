#pragma once

#include <map>
#include <optional>
#include <vector>

#include "driver/header_filter.hpp"
#include "lower/tokens.hpp"

namespace galpi::tool {

/// Keeps the tokens that the parser reads from the files that a filter selects.
class TokenRecorder {
 public:
  explicit TokenRecorder(HeaderFilter filter) : filter_(std::move(filter)) {}

  /// Forgets any earlier parse and starts to record. Call it before the file is parsed.
  void watch(clang::Preprocessor& preprocessor);
  /// Call it after the parse. The result lasts until the next watch().
  const Tokens& tokens_of(clang::FileID file);

  [[nodiscard]] const HeaderFilter& filter() const { return filter_; }

 private:
  class Callbacks;

  struct File {
    bool is_selected = false;
    Reading reading;
    std::optional<Tokens> tokens;
  };

  /// One level of the stack of `#pragma pack`.
  struct Packing {
    llvm::StringRef label;
    bool is_packed = false;
  };

  File& file(clang::FileID id);
  void note_pragma(const clang::Token& token);

  HeaderFilter filter_;
  clang::Preprocessor* preprocessor_ = nullptr;
  std::map<clang::FileID, File> files_;
  std::vector<Packing> packing_;
};

}  // namespace galpi::tool

#pragma once

#include <clang/AST/ASTContext.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "driver/coroutines.hpp"
#include "lower/replacements.hpp"
#include "lower/source.hpp"
#include "lower/step_printer.hpp"
#include "lower/token_recorder.hpp"

namespace galpi::tool {

/// What became of one coroutine.
struct Outcome {
  Coroutine coroutine;
  std::vector<Machine> machines;  ///< One for each instance, unless it was refused.
  std::optional<Remark> refusal;
};

/// Throws Refusal for a coroutine that must stay native.
using CoroutineCheck = llvm::function_ref<void(const Coroutine&)>;

/// The main file or a header, with its coroutines lowered.
class LoweredFile {
 public:
  /// `coroutines` are those in the file of `tokens`, in source order.
  LoweredFile(clang::ASTContext& context, const Tokens& tokens, std::vector<Coroutine> coroutines,
              PrintOptions options, CoroutineCheck check = {});

  [[nodiscard]] const Tokens& tokens() const { return *tokens_; }
  /// In source order.
  [[nodiscard]] const std::vector<Outcome>& outcomes() const { return outcomes_; }
  /// What its machines need. Empty if nothing was lowered.
  [[nodiscard]] const std::set<Support>& support() const { return support_; }
  /// The file with its machines, and with `replacements` made between its tokens. It compiles only
  /// as a part of what print_source() gives.
  [[nodiscard]] std::string text(const Replacements& replacements) const;

 private:
  void lower(Outcome& outcome);
  [[nodiscard]] std::string as_written(Span span) const;
  [[nodiscard]] std::vector<Edit> edits_within(Span span) const;
  [[nodiscard]] std::string path() const;

  clang::ASTContext* context_;
  const Tokens* tokens_;
  PrintOptions options_;
  FinishedEdits finished_;
  std::vector<Outcome> outcomes_;
  std::set<Support> support_;
  llvm::DenseSet<unsigned> lowered_bodies_;
};

/// Lowers each header that `recorder` kept and that has a coroutine, and last the main file.
std::deque<LoweredFile> lower_files(clang::ASTContext& context, TokenRecorder& recorder,
                                    PrintOptions options, CoroutineCheck check = {});

/// A coroutine's name for people: `Server::accept`, `read<int>` or `lambda`.
std::string display_name(const clang::FunctionDecl& function);

}  // namespace galpi::tool

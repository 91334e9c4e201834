#pragma once

#include <utility>
#include <vector>

#include "lower/steps.hpp"

namespace galpi::tool {

/// Collects the steps of a machine, in order, each with the line that it comes from.
class StepWriter {
 public:
  StepWriter(const Tokens& tokens, unsigned token) : tokens_(&tokens), token_(token) {}

  /// The source token that steps stand for, from now on.
  void locate(unsigned token) { token_ = token; }
  [[nodiscard]] unsigned token() const { return token_; }
  [[nodiscard]] unsigned line() const { return tokens_->line(token_); }

  void add(Step::Action action) { add_at(line(), std::move(action)); }
  /// For a step that is complete only after those inside it have moved the place on.
  void add_at(unsigned line, Step::Action action) {
    steps_.push_back({.line = line, .action = std::move(action)});
  }
  void add_all(Steps steps) { steps_.splice(steps_.end(), steps); }
  void release(std::vector<ObjectId> objects, bool is_reachable = true) {
    if (!objects.empty()) add(step::Release{std::move(objects), is_reachable});
  }

  /// Returns the steps that `write` adds, instead of keeping them.
  Steps capture(llvm::function_ref<void()> write) {
    Steps outer = std::exchange(steps_, {});
    write();
    return std::exchange(steps_, std::move(outer));
  }
  step::Block block(llvm::function_ref<void()> write, bool is_written = true) {
    Steps steps = capture(write);
    return {.steps = std::move(steps), .last_line = line(), .is_written = is_written};
  }
  void add_block(llvm::function_ref<void()> write, bool is_written = true) {
    const unsigned first_line = line();
    add_at(first_line, block(write, is_written));
  }

 private:
  const Tokens* tokens_;
  unsigned token_;
  Steps steps_;
};

}  // namespace galpi::tool

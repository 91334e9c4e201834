#pragma once

#include <cstdint>
#include <string>

#include "driver/command.hpp"

namespace galpi::tool {

struct Report;

/// `galpi explain`: shows each coroutine's labels, what they save, and its frame, and can record a
/// run of them.
class ExplainCommand final : public Command {
 public:
  ExplainCommand();

 private:
  enum class Format { text, outline, json, dot, html };

  Status run(const Inputs& inputs) override;
  [[nodiscard]] bool takes_whole_database() const override { return !run_; }

  /// Fills in what `--run` implies, and refuses what does not go together.
  Status settle_options(const Inputs& inputs);
  [[nodiscard]] Status write(const Report& report) const;

  llvm::cl::opt<Format> format_;
  llvm::cl::opt<std::string> output_;
  llvm::cl::opt<std::string> function_;
  llvm::cl::opt<std::uint64_t> max_frame_size_;
  llvm::cl::opt<bool> run_;
  llvm::cl::list<std::string> arguments_;
  llvm::cl::list<std::string> link_flags_;
  llvm::cl::opt<unsigned> max_events_;
  llvm::cl::opt<unsigned> time_limit_;
};

}  // namespace galpi::tool

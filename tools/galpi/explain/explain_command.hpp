#pragma once

#include "driver/command.hpp"

namespace galpi::tool {

/// `galpi explain`: shows each coroutine's labels, what they save, and its frame.
class ExplainCommand final : public Command {
 public:
  ExplainCommand();

 private:
  enum class Format { text, json, dot };

  Status run(const Inputs& inputs) override;
  [[nodiscard]] bool takes_whole_database() const override { return true; }

  llvm::cl::opt<Format> format_;
};

}  // namespace galpi::tool

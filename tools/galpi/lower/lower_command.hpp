#pragma once

#include "driver/command.hpp"

namespace galpi::tool {

/// `galpi lower`: replaces each coroutine in the input by its state machine.
class LowerCommand final : public Command {
 public:
  LowerCommand();

 private:
  Status run(const Inputs& inputs) override;

  llvm::cl::opt<std::string> output_;
  llvm::cl::opt<bool> strict_;
  llvm::cl::opt<bool> line_directives_;
};

}  // namespace galpi::tool

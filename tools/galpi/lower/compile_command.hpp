#pragma once

#include "driver/command.hpp"

namespace galpi::tool {

/// `galpi compile -- COMPILER ARGUMENT...`: lowers the source of a compile command, and runs the
/// command on the result. The CMake function galpi_lower() makes it a compiler launcher.
class CompileCommand final : public Command {
 public:
  CompileCommand();

 private:
  Status run(const Inputs& inputs) override;
  [[nodiscard]] bool needs_files() const override { return false; }

  llvm::cl::opt<bool> strict_;
  llvm::cl::list<std::string> launcher_;
};

}  // namespace galpi::tool

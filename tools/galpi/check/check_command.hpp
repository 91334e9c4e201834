#pragma once

#include <string>

#include "check/checker.hpp"
#include "driver/command.hpp"

namespace galpi::tool {

/// `galpi check`: reports the faults in coroutine code that compilers let through.
class CheckCommand final : public Command {
 public:
  CheckCommand();

 private:
  enum class Format { text, sarif };

  Status run(const Inputs& inputs) override;
  [[nodiscard]] bool takes_whole_database() const override { return true; }
  Status check_files(const Inputs& inputs, check::Checker& checker) const;
  Status write_baseline(const Inputs& inputs, check::Checker::Options options);

  llvm::cl::list<check::Rule> disabled_;
  llvm::cl::opt<std::string> configuration_;
  llvm::cl::opt<Format> format_;
  llvm::cl::opt<bool> fix_;
  llvm::cl::opt<std::string> baseline_;
  llvm::cl::opt<std::string> new_baseline_;
  llvm::cl::opt<bool> is_default_filter_;
};

}  // namespace galpi::tool

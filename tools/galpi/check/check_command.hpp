#pragma once

#include "check/findings.hpp"
#include "driver/command.hpp"

namespace galpi::tool {

/// `galpi check`: reports the faults in coroutine code that compilers let through.
class CheckCommand final : public Command {
 public:
  CheckCommand();

 private:
  Status run(const Inputs& inputs) override;
  [[nodiscard]] bool takes_whole_database() const override { return true; }

  llvm::cl::list<check::Rule> disabled_;
};

}  // namespace galpi::tool

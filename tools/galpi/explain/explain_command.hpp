#pragma once

#include "driver/command.hpp"

namespace galpi::tool {

/// `galpi explain`: describes each coroutine in the input.
class ExplainCommand final : public Command {
 public:
  ExplainCommand() : Command("explain", "Describe each coroutine") {}

 private:
  Status run(const Inputs& inputs) override;
};

}  // namespace galpi::tool

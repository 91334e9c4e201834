#include "lower/lower_command.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "driver/files.hpp"
#include "lower/lowered_source.hpp"

namespace galpi::tool {
namespace {

namespace cl = llvm::cl;

Status refuse_to_overwrite(const llvm::Twine& output) {
  return fail("'" + output + "' is an input, and would be overwritten");
}

}  // namespace

LowerCommand::LowerCommand()
    : Command("lower", "Replace each coroutine by its state machine"),
      output_("o", cl::desc("Write to this file, or with several inputs, into this directory"),
              cl::value_desc("PATH"), cl::init("-"), cl::sub(subcommand()), cl::cat(category())),
      strict_("strict", cl::desc("Fail if a coroutine cannot be lowered"), cl::sub(subcommand()),
              cl::cat(category())),
      line_directives_("line-directives", cl::desc("Map the output back to the source with #line"),
                       cl::sub(subcommand()), cl::cat(category())) {}

Status LowerCommand::run(const Inputs& inputs) {
  const bool is_directory = llvm::sys::fs::is_directory(output_.getValue());
  if (inputs.files.size() > 1 && output_ != "-" && !is_directory) {
    return fail("with several inputs, -o must name a directory that exists");
  }
  std::vector<std::string> outputs;
  for (const std::string& file : inputs.files) {
    llvm::SmallString<256> output(output_.getValue());
    if (is_directory) llvm::sys::path::append(output, llvm::sys::path::filename(file));
    if (is_directory && llvm::is_contained(outputs, output.str())) {
      return fail("two inputs would both be written to '" + output + "'");
    }
    const auto is_output = [&](const std::string& input) {
      return llvm::sys::fs::equivalent(input, output);
    };
    if (llvm::any_of(inputs.files, is_output)) return refuse_to_overwrite(output);
    outputs.emplace_back(output);
  }
  Status worst = Status::ok;
  for (const auto& [file, output] : llvm::zip(inputs.files, outputs)) {
    Inputs one = inputs;
    one.files = {file};
    const LoweredSource lowered = lower_source(
        one, {.is_strict = strict_, .line_directives = line_directives_, .compiled_in = {}});
    const auto is_output = [&](const std::string& header) {
      return llvm::sys::fs::equivalent(header, output);
    };
    if (llvm::any_of(lowered.copied_headers, is_output)) return refuse_to_overwrite(output);
    worst = std::max(
        worst, lowered.status == Status::ok ? write_output(output, lowered.text) : lowered.status);
  }
  return worst;
}

}  // namespace galpi::tool

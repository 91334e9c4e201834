#include "lower/lower_command.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include <algorithm>

#include "driver/frontend.hpp"
#include "lower/lowered_file.hpp"

namespace galpi::tool {
namespace {

namespace cl = llvm::cl;
using Level = clang::DiagnosticsEngine::Level;

// Returns whether any coroutine was left as it was.
bool report(const LoweredFile& file, clang::DiagnosticsEngine& diagnostics, bool is_strict) {
  const unsigned refused = diagnostics.getCustomDiagID(is_strict ? Level::Error : Level::Warning,
                                                       "cannot lower '%0': %1");
  const unsigned remark = diagnostics.getCustomDiagID(Level::Remark, "%0");
  llvm::DenseSet<clang::SourceLocation> remarked;
  bool any = false;
  for (const Outcome& outcome : file.outcomes()) {
    if (outcome.refusal) {
      any = true;
      diagnostics.Report(outcome.refusal->place, refused)
          << display_name(*outcome.coroutine.written) << outcome.refusal->text;
    }
    for (const Machine& machine : outcome.machines) {
      for (const Remark& each : machine.remarks) {
        if (remarked.insert(each.place).second) diagnostics.Report(each.place, remark) << each.text;
      }
    }
  }
  return any;
}

struct Options {
  bool is_strict = false;
  bool line_directives = false;
};

Status lower_file(const Inputs& inputs, const std::string& output, Options options) {
  TokenRecorder recorder(inputs.header_filter);
  std::string text;
  const Status status = analyse_files(
      inputs,
      [&](clang::CompilerInstance& compiler, const BuildCompiler&) {
        const auto files = lower_files(compiler.getASTContext(), recorder,
                                       {.line_directives = options.line_directives});
        const LoweredFile& file = files.back();
        if (report(file, compiler.getDiagnostics(), options.is_strict) && options.is_strict)
          return Status::findings;
        text = file.text();
        return Status::ok;
      },
      [&](clang::CompilerInstance& compiler) { recorder.watch(compiler.getPreprocessor()); });
  if (status != Status::ok) return status;
  // This writes a temporary file and renames it, so no half-written output is ever seen.
  if (llvm::Error error = llvm::writeToOutput(output, [&](llvm::raw_ostream& out) {
        out << text;
        return llvm::Error::success();
      })) {
    return fail("cannot write " + llvm::toString(std::move(error)));
  }
  return Status::ok;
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
    if (llvm::any_of(inputs.files, is_output))
      return fail("'" + output + "' is an input, and would be overwritten");
    outputs.emplace_back(output);
  }
  Status worst = Status::ok;
  for (const auto& [file, output] : llvm::zip(inputs.files, outputs)) {
    Inputs one = inputs;
    one.files = {file};
    worst = std::max(
        worst,
        lower_file(one, output, {.is_strict = strict_, .line_directives = line_directives_}));
  }
  return worst;
}

CompileCommand::CompileCommand()
    : Command("compile", "Run the compile command after -- on its lowered source"),
      strict_("strict", cl::desc("Fail if a coroutine cannot be lowered"), cl::sub(subcommand()),
              cl::cat(category())),
      launcher_("launcher", cl::desc("A word to put before the compiler, such as ccache"),
                cl::sub(subcommand()), cl::cat(category())) {}

Status CompileCommand::run(const Inputs& inputs) {
  std::vector<std::string> command = inputs.flags.value_or(std::vector<std::string>());
  const auto value_of = [&](llvm::StringRef flag) {
    const auto found = llvm::find(command, flag);
    return found == command.end() || found == command.begin() ? command.end() : found + 1;
  };
  const auto source = value_of("-c");
  const auto object = value_of("-o");
  if (source == command.end() || object == command.end() || !inputs.files.empty()) {
    return fail("expected 'galpi compile -- COMPILER FLAG... -o OBJECT -c SOURCE'");
  }
  Inputs parsed{.files = {*source},
                .build_dir = {},
                .flags = {{command.begin(), source}},

                .header_filter = inputs.header_filter};
  parsed.flags->insert(parsed.flags->end(), source + 1, command.end());
  const std::string lowered = *object + ".lowered.cpp";
  const Status status =
      lower_file(parsed, lowered, {.is_strict = strict_, .line_directives = true});
  if (status != Status::ok) return status;

  // `#include "..."` must still look beside the original first.
  const std::string folder = llvm::sys::path::parent_path(*source).str();
  *source = lowered;
  command.insert(command.begin() + 1, {"-iquote", folder.empty() ? "." : folder});
  command.insert(command.begin(), launcher_.begin(), launcher_.end());
  const auto program = llvm::sys::findProgramByName(command.front());
  if (!program) return fail("cannot find '" + command.front() + "'");
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  std::string problem;
  if (llvm::sys::ExecuteAndWait(*program, words, std::nullopt, {}, 0, 0, &problem) == 0)
    return Status::ok;
  return problem.empty() ? Status::failed : fail("'" + command.front() + "' failed: " + problem);
}

}  // namespace galpi::tool

#include "lower/compile_command.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>

#include "driver/build_command.hpp"
#include "driver/files.hpp"
#include "lower/dependency_file.hpp"
#include "lower/lowered_source.hpp"

namespace galpi::tool {
namespace {

namespace cl = llvm::cl;

std::string folder_of(llvm::StringRef path) {
  const llvm::StringRef folder = llvm::sys::path::parent_path(path);
  return folder.empty() ? "." : folder.str();
}

// The value of an option that only GCC has looks like an input too, but is no file.
Flag* find_source(BuildCommand& command) {
  Flag* source = nullptr;
  for (Flag& flag : command.flags) {
    if (!flag.is(options::OPT_INPUT)) continue;
    const bool follows_unknown =
        &flag != &command.flags.front() && std::prev(&flag)->is(options::OPT_UNKNOWN);
    if (follows_unknown && !llvm::sys::fs::is_regular_file(flag.value)) continue;
    if (source != nullptr) return nullptr;
    source = &flag;
  }
  return source;
}

Status execute(llvm::ArrayRef<std::string> launcher, const BuildCommand& command,
               const std::string& response_file) {
  std::vector<llvm::StringRef> words(launcher.begin(), launcher.end());
  llvm::append_range(words, command.compiler);
  const std::size_t first_flag = words.size();
  for (const Flag& flag : command.flags) llvm::append_range(words, flag.words);
  const auto program = llvm::sys::findProgramByName(words.front());
  if (!program) return fail("cannot find '" + words.front() + "'");
  const std::string reference = "@" + response_file;
  if (!llvm::sys::commandLineFitsWithinSystemLimits(*program, words)) {
    std::string text;
    llvm::raw_string_ostream out(text);
    for (const llvm::StringRef word : llvm::drop_begin(words, first_flag)) {
      llvm::sys::printArg(out, word, /*Quote=*/true);
      out << '\n';
    }
    if (write_output(response_file, text) != Status::ok) return Status::failed;
    words.resize(first_flag);
    words.emplace_back(reference);
  }
  std::string problem;
  if (llvm::sys::ExecuteAndWait(*program, words, std::nullopt, {}, 0, 0, &problem) == 0)
    return Status::ok;
  return problem.empty() ? Status::failed : fail("'" + words.front() + "' failed: " + problem);
}

}  // namespace

CompileCommand::CompileCommand()
    : Command("compile", "Run the compile command after -- on its lowered source"),
      strict_("strict", cl::desc("Fail if a coroutine cannot be lowered"), cl::sub(subcommand()),
              cl::cat(category())),
      launcher_("launcher", cl::desc("A word to put before the compiler, such as ccache"),
                cl::sub(subcommand()), cl::cat(category())) {}

Status CompileCommand::run(const Inputs& inputs) {
  auto command = parse_build_command(inputs.flags.value_or(std::vector<std::string>()));
  if (!command) return fail(command.takeError());
  Flag* const source = find_source(*command);
  const Flag* const object = find_last(command->flags, options::OPT_o);
  if (command->compiler.empty() || source == nullptr || object == nullptr ||
      find_last(command->flags, options::OPT_c) == nullptr || !inputs.files.empty()) {
    return fail("expected 'galpi compile -- COMPILER FLAG... -o OBJECT -c SOURCE'");
  }
  const std::vector<std::string> launcher(launcher_.begin(), launcher_.end());
  const std::string stem = object->value + ".lowered";
  // Such as C, or a precompiled header.
  if (!compiles_cxx_source(*command, source->value))
    return execute(launcher, *command, stem + ".rsp");

  Inputs one = inputs;
  one.files = {source->value};
  LoweredSource lowered = lower_source(
      one, {.is_strict = strict_, .line_directives = true, .compiled_in = folder_of(stem)});
  if (lowered.status != Status::ok) return lowered.status;
  if (!lowered.has_machines) {
    std::ignore = llvm::sys::fs::remove(stem + ".cpp");
    return execute(launcher, *command, stem + ".rsp");
  }
  if (write_output(stem + ".cpp", lowered.text) != Status::ok) return Status::failed;
  source->words = {stem + ".cpp"};
  lowered.copied_headers.push_back(source->value);
  if (lowered.needs_source_folder) {
    command->flags.insert(command->flags.begin(),
                          parse_flags({"-iquote", folder_of(source->value)}).front());
  }
  const Status status = execute(launcher, *command, stem + ".rsp");
  return status == Status::ok ? add_dependencies(command->flags, lowered.copied_headers) : status;
}

}  // namespace galpi::tool

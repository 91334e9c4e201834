#include "driver/build_compiler.hpp"

#include <clang/Basic/Version.h>
#include <clang/Driver/ToolChain.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <llvm/TargetParser/Triple.h>

#include "driver/build_command.hpp"

namespace galpi::tool {
namespace {

namespace fs = llvm::sys::fs;
using Kind = BuildCompiler::Kind;

std::optional<std::string> find_program(const std::string& name, const std::string& directory) {
  const auto found = llvm::sys::findProgramByName(name);
  if (!found) return std::nullopt;
  llvm::SmallString<256> path(*found);
  fs::make_absolute(directory, path);
  return fs::can_execute(path) ? std::optional(path.str().str()) : std::nullopt;
}

// Whether the flag can change the target, the predefined macros or the compiler's own folders.
bool configures_compiler(const Flag& flag) {
  if (flag.is(options::OPT_mllvm) ||
      flag.starts_with_any({"-fplugin", "-fpass-plugin", "-fmodule-", "-fdeps-", "-fdump-",
                            "-fprofile", "-fauto-profile", "-fsyntax-only", "-fpch-", "-ftime-",
                            "-fdiagnostics-", "-fopt-info", "-fpreprocessed",
                            "-fdirectives-only"})) {
    return false;
  }
  return flag.starts_with_any({"-m", "-f", "-O", "-std", "--std", "-ansi", "-pthread", "-undef",
                               "-target", "--target", "-arch", "--sysroot", "-isysroot", "--gcc-",
                               "-B", "-specs", "--specs", "-nostd", "--config"});
}

BuildCompiler guess_from_name(const std::string& program) {
  BuildCompiler compiler;
  const llvm::StringRef name = llvm::sys::path::filename(program);
  if (name.contains("clang")) {
    compiler.kind = Kind::clang;
  } else if (name.contains("g++") || name.contains("gcc")) {
    compiler.kind = Kind::gcc;
  }
  std::ignore = compiler.version.tryParse(name.rsplit('-').second);
  const std::string prefix =
      clang::driver::ToolChain::getTargetAndModeFromProgramName(name).TargetPrefix;
  if (llvm::Triple(prefix).getArch() != llvm::Triple::UnknownArch) compiler.target = prefix;
  return compiler;
}

// `-v` lists them, each after a space. The lines around them may be in any language.
std::vector<std::string> include_folders(llvm::StringRef log, const std::string& directory) {
  // These count as -I, and Clang reads the variable too.
  const std::string users = llvm::sys::Process::GetEnv("CPATH").value_or("");
  std::vector<std::string> folders;
  for (llvm::StringRef line : llvm::split(log, '\n')) {
    if (!line.consume_front(" ") || llvm::is_contained(llvm::split(users, ':'), line)) continue;
    llvm::SmallString<256> path(line.rtrim('\r'));
    fs::make_absolute(directory, path);
    llvm::SmallString<256> real;
    if (fs::is_directory(path) && !fs::real_path(path, real)) folders.emplace_back(real);
  }
  return folders;
}

llvm::Expected<BuildCompiler> ask(Toolchain toolchain, const std::string& name) {
  const CompilerProbe::Answer& answer = toolchain.probe.preprocess({"-dM", "-v"}, "");
  if (!answer.succeeded) {
    // Without -v, the reason is all that it says.
    const std::string& reason = toolchain.probe.preprocess({}, "").errors;
    return llvm::createStringError("cannot ask '" + name + "' for its macros and include paths\n" +
                                   llvm::StringRef(reason).rtrim());
  }
  toolchain.macros = answer.macros();
  toolchain.include_folders = include_folders(answer.errors, toolchain.probe.directory);
  const auto number = [&](const char* macro) {
    unsigned value = 0;
    const auto found = toolchain.macros.find(macro);
    if (found != toolchain.macros.end())
      llvm::StringRef(found->second).trim().getAsInteger(10, value);
    return value;
  };
  BuildCompiler compiler;
  if (const unsigned clang_major = number("__clang_major__")) {
    compiler.kind = Kind::clang;
    compiler.version = llvm::VersionTuple(clang_major, number("__clang_minor__"));
  } else if (const unsigned gcc_major = number("__GNUC__")) {
    compiler.kind = Kind::gcc;
    compiler.version = llvm::VersionTuple(gcc_major, number("__GNUC_MINOR__"));
  } else {
    return llvm::createStringError("'" + name + "' is neither GCC nor Clang");
  }
  compiler.target = llvm::StringRef(toolchain.probe.run({"-dumpmachine"}).output).trim();
  compiler.toolchain = std::move(toolchain);
  return compiler;
}

}  // namespace

llvm::Expected<BuildCompiler> identify_compiler(const BuildCommand& command) {
  if (command.compiler.empty()) return BuildCompiler();
  const std::string& name = command.compiler.back();
  // Launchers are run too, as `env` may matter, but a missing one is done without.
  llvm::ArrayRef<std::string> words = command.compiler;
  if (!find_program(words.front(), command.directory)) words = words.take_back();
  const auto program = find_program(name, command.directory);
  if (!program) {
    if (!command.is_from_database) return llvm::createStringError("cannot find '" + name + "'");
    BuildCompiler compiler = guess_from_name(name);
    compiler.mismatch = "its compiler '" + name + "' is not installed";
    return compiler;
  }
  if (fs::equivalent(*program, GALPI_CLANG_DRIVER)) {
    BuildCompiler compiler = guess_from_name(name);
    compiler.kind = Kind::clang;
    compiler.version = llvm::VersionTuple(CLANG_VERSION_MAJOR, CLANG_VERSION_MINOR);
    return compiler;
  }
  Toolchain toolchain;
  for (const Flag& flag : command.flags) {
    if (configures_compiler(flag)) llvm::append_range(toolchain.flags, flag.words);
  }
  toolchain.probe = {.directory = command.directory, .command = words.vec()};
  toolchain.probe.command.front() = *find_program(words.front(), command.directory);
  llvm::append_range(toolchain.probe.command, toolchain.flags);
  return ask(std::move(toolchain), name);
}

}  // namespace galpi::tool

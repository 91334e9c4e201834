#include "driver/build_command.hpp"

#include <clang/Driver/Types.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

namespace galpi::tool {
namespace {

namespace tooling = clang::tooling;
namespace types = clang::driver::types;
using Database = std::shared_ptr<const tooling::CompilationDatabase>;

types::ID type_by_name(llvm::StringRef file) {
  return types::lookupTypeForExtension(llvm::sys::path::extension(file).substr(1));
}

llvm::Expected<Database> database_in(const std::string& build_dir) {
  static llvm::StringMap<Database> loaded;
  Database& database = loaded[build_dir];
  std::string reason;
  llvm::StringRef folder = build_dir;
  if (llvm::sys::path::filename(folder) == "compile_commands.json") {
    folder = llvm::sys::path::parent_path(folder);
  }
  if (!database) database = tooling::CompilationDatabase::loadFromDirectory(folder, reason);
  if (database) return database;
  return llvm::createStringError("no usable compile_commands.json in '" + build_dir +
                                 "'; configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON\n" +
                                 llvm::StringRef(reason).rtrim());
}

llvm::Expected<Database> database_above(const std::string& file) {
  std::string ignored;
  if (Database database = tooling::CompilationDatabase::autoDetectFromSource(file, ignored)) {
    return database;
  }
  return llvm::createStringError("no compile_commands.json for '" + file +
                                 "'; give -p BUILD_DIR or -- COMPILER_FLAGS");
}

llvm::Expected<BuildCommand> command_in_database(const Inputs& inputs, const std::string& file) {
  auto database = inputs.build_dir.empty() ? database_above(file) : database_in(inputs.build_dir);
  if (!database) return database.takeError();
  const auto found = (*database)->getCompileCommands(tooling::getAbsolutePath(file));
  if (found.empty()) {
    return llvm::createStringError("the compilation database has no command for '" + file + "'");
  }
  auto command = parse_build_command(found.front().CommandLine, found.front().Directory);
  if (!command) return command;
  // A compile_flags.txt names no compiler, so LibTooling makes one up.
  if (!command->compiler.empty() && command->compiler.back().ends_with("clang-tool")) {
    command->compiler.clear();
  }
  command->file = found.front().Filename;
  command->is_from_build = true;
  command->is_from_database = true;
  return command;
}

}  // namespace

llvm::Expected<BuildCommand> parse_build_command(llvm::ArrayRef<std::string> words,
                                                 llvm::StringRef directory) {
  BuildCommand command;
  llvm::SmallString<256> absolute(directory);
  if (const std::error_code error = llvm::sys::fs::make_absolute(absolute))
    return llvm::createFileError(directory, error);
  llvm::sys::path::remove_dots(absolute);
  command.directory = absolute.str();
  const auto compiler = words.take_until([](llvm::StringRef word) {
    return word.starts_with("-") || word.starts_with("@") ||
           type_by_name(word) != types::TY_INVALID;
  });
  auto flags = expand_response_files(words.drop_front(compiler.size()), command.directory);
  if (!flags) return flags.takeError();
  command.compiler = compiler.vec();
  command.flags = parse_flags(*flags);
  if (!command.flags.empty() && command.flags.back().lacks_value) {
    return llvm::createStringError("'" + command.flags.back().words.front() + "' needs a value");
  }
  command.is_from_build = !compiler.empty();
  return command;
}

llvm::Expected<BuildCommand> find_build_command(const Inputs& inputs, const std::string& file) {
  auto command =
      inputs.flags ? parse_build_command(*inputs.flags) : command_in_database(inputs, file);
  if (!command) return command;
  if (inputs.flags) command->file = file;
  // The value of an option that only GCC has looks like an input, too.
  std::erase_if(command->flags, [&](const Flag& flag) {
    return flag.is(options::OPT_INPUT, options::OPT__DASH_DASH) &&
           (command->is_from_build || flag.value == file);
  });
  return command;
}

llvm::Expected<std::vector<std::string>> sources_of_database(const std::string& build_dir) {
  auto database = database_in(build_dir);
  if (!database) return database.takeError();
  std::vector<std::string> files = (*database)->getAllFiles();
  std::erase_if(files, [&](const std::string& file) {
    BuildCommand command;
    command.flags = parse_flags((*database)->getCompileCommands(file).front().CommandLine);
    return !compiles_cxx_source(command, file);
  });
  llvm::sort(files);
  if (!files.empty()) return files;
  return llvm::createStringError("the compilation database in '" + build_dir +
                                 "' has no C++ source");
}

bool compiles_cxx_source(const BuildCommand& command, llvm::StringRef file) {
  types::ID type = type_by_name(file);
  for (const Flag& flag : command.flags) {
    if (flag.is(options::OPT_x) && flag.value != "none") {
      type = types::lookupTypeForTypeSpecifier(flag.value.c_str());
    }
  }
  return type == types::TY_CXX || type == types::TY_CXXModule;
}

}  // namespace galpi::tool

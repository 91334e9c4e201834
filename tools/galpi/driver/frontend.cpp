#include "driver/frontend.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/FileManager.h>
#include <clang/Driver/Options.h>
#include <clang/Driver/Types.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/ArgumentsAdjusters.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <memory>

namespace galpi::tool {
namespace {

namespace tooling = clang::tooling;

struct Hooks {
  llvm::function_ref<Status(clang::CompilerInstance&)> analyse;
  llvm::function_ref<void(clang::CompilerInstance&)> prepare;
};

class AnalysisAction : public clang::ASTFrontendAction {
 public:
  AnalysisAction(Hooks hooks, std::optional<Status>& status) : hooks_(hooks), status_(&status) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    if (hooks_.prepare) hooks_.prepare(compiler);
    return std::make_unique<clang::ASTConsumer>();
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::ASTFrontendAction::ExecuteAction();
    clang::DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
    if (diagnostics.hasErrorOccurred()) return;
    diagnostics.setIgnoreAllWarnings(false);
    diagnostics.setWarningsAsErrors(false);
    *status_ = hooks_.analyse(compiler);
  }

 private:
  Hooks hooks_;
  std::optional<Status>* status_;
};

std::unique_ptr<tooling::CompilationDatabase> load_database(const Inputs& inputs,
                                                            llvm::StringRef file) {
  if (inputs.flags) return std::make_unique<tooling::FixedCompilationDatabase>(".", *inputs.flags);
  std::string ignored;
  if (!inputs.build_dir.empty()) {
    std::string reason;
    auto database = tooling::CompilationDatabase::loadFromDirectory(inputs.build_dir, reason);
    if (!database) {
      fail("no usable compile_commands.json in '" + inputs.build_dir +
           "'; configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON\n" +
           llvm::StringRef(reason).rtrim());
    }
    return database;
  }
  auto database = tooling::CompilationDatabase::autoDetectFromSource(file, ignored);
  if (!database) {
    fail("no compile_commands.json for '" + file + "'; give -p BUILD_DIR or -- COMPILER_FLAGS");
  }
  return database;
}

// A build for GCC may have flags that Clang lacks, or knows only to refuse.
void drop_unknown_flags(std::vector<std::string>& arguments) {
  namespace options = clang::driver::options;
  std::vector<const char*> words;
  words.reserve(arguments.size());
  for (const std::string& argument : arguments) words.push_back(argument.c_str());
  unsigned missing_index = 0;
  unsigned missing_count = 0;
  const auto parsed = clang::driver::getDriverOptTable().ParseArgs(
      words, missing_index, missing_count, llvm::opt::Visibility(options::ClangOption));
  std::vector<unsigned> unknown;
  for (const llvm::opt::Arg* flag : parsed) {
    if (flag->getOption().matches(options::OPT_UNKNOWN) ||
        flag->getOption().hasFlag(options::Unsupported)) {
      unknown.push_back(flag->getIndex());
    }
  }
  for (const unsigned index : llvm::reverse(unknown)) arguments.erase(arguments.begin() + index);
}

// Turns a build's command, which may be meant for GCC, into one that only parses.
std::vector<std::string> parsing_arguments(const tooling::CompileCommand& command,
                                           bool is_from_build) {
  std::vector<std::string> arguments = command.CommandLine;
  for (const auto& adjust :
       {tooling::getClangStripOutputAdjuster(), tooling::getClangSyntaxOnlyAdjuster(),
        tooling::getClangStripDependencyFileAdjuster(),
        // These come first, so that the user's own flags override them.
        tooling::getInsertArgumentAdjuster(
            {"-std=c++20", "-resource-dir=" GALPI_CLANG_RESOURCE_DIR},
            tooling::ArgumentInsertPosition::BEGIN),
        tooling::getInsertArgumentAdjuster({"-w", "-Qunused-arguments"},
                                           tooling::ArgumentInsertPosition::END)}) {
    arguments = adjust(arguments, command.Filename);
  }
  if (is_from_build) drop_unknown_flags(arguments);
  // Clang finds the standard library from its own place.
  arguments.front() = GALPI_CLANG_DRIVER;
  return arguments;
}

bool is_readable(const std::string& file) {
  llvm::sys::fs::file_status file_status;
  if (const std::error_code error = llvm::sys::fs::status(file, file_status)) {
    fail("cannot read '" + file + "': " + error.message());
    return false;
  }
  if (!llvm::sys::fs::is_directory(file_status)) return true;
  fail("'" + file + "' is a directory");
  return false;
}

std::optional<tooling::CompileCommand> command_for(const Inputs& inputs, const std::string& file,
                                                   BuildCompiler& build_compiler) {
  const auto database = load_database(inputs, file);
  if (!database) return std::nullopt;
  const auto commands =
      database->getCompileCommands(inputs.flags ? file : tooling::getAbsolutePath(file));
  if (commands.empty()) {
    fail("the compilation database has no command for '" + file + "'");
    return std::nullopt;
  }
  tooling::CompileCommand command = commands.front();
  if (!inputs.flags) build_compiler = identify_compiler(command.CommandLine.front());
  command.CommandLine = parsing_arguments(command, !inputs.flags || inputs.flags_are_from_build);
  return command;
}

// `text`, if given, stands in for the file of the command.
Status run_command(const tooling::CompileCommand& command, const std::string& shown_name,
                   Hooks hooks, llvm::StringRef text = "") {
  const auto file_system = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::vfs::createPhysicalFileSystem());
  if (!text.empty()) {
    const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    memory->addFile(command.Filename, 0, llvm::MemoryBuffer::getMemBuffer(text));
    file_system->pushOverlay(memory);
  }
  if (const std::error_code error = file_system->setCurrentWorkingDirectory(command.Directory)) {
    return fail("cannot enter '" + command.Directory + "': " + error.message());
  }
  const auto files =
      llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), file_system);
  std::optional<Status> status;
  tooling::ToolInvocation(command.CommandLine, std::make_unique<AnalysisAction>(hooks, status),
                          files.get())
      .run();
  return status ? *status : fail("'" + shown_name + "' does not compile");
}

Status analyse_file(const Inputs& inputs, const std::string& file, Analysis analyse,
                    llvm::function_ref<void(clang::CompilerInstance&)> prepare) {
  if (!is_readable(file)) return Status::failed;
  BuildCompiler build_compiler;
  const auto command = command_for(inputs, file, build_compiler);
  const auto with_compiler = [&](clang::CompilerInstance& compiler) {
    return analyse(compiler, build_compiler);
  };
  return command ? run_command(*command, file, {.analyse = with_compiler, .prepare = prepare})
                 : Status::failed;
}

}  // namespace

std::vector<std::string> sources_of_database(const std::string& build_dir) {
  namespace types = clang::driver::types;
  Inputs inputs;
  inputs.build_dir = build_dir;
  const auto database = load_database(inputs, "");
  if (!database) return {};
  std::vector<std::string> files = database->getAllFiles();
  std::erase_if(files, [](const std::string& file) {
    return types::lookupTypeForExtension(llvm::sys::path::extension(file).substr(1)) !=
           types::TY_CXX;
  });
  llvm::sort(files);
  if (files.empty()) fail("the compilation database in '" + build_dir + "' has no C++ source");
  return files;
}

Status analyse_files(const Inputs& inputs, Analysis analyse,
                     llvm::function_ref<void(clang::CompilerInstance&)> prepare) {
  Status worst = Status::ok;
  for (const std::string& file : inputs.files) {
    worst = std::max(worst, analyse_file(inputs, file, analyse, prepare));
  }
  return worst;
}

Status analyse_headers(const Inputs& inputs, llvm::ArrayRef<std::string> more_flags,
                       llvm::function_ref<Status(clang::CompilerInstance&)> analyse) {
  std::string text;
  for (const std::string& header : inputs.files) {
    if (!is_readable(header)) return Status::failed;
    if (header.find_first_of("\"\n") != std::string::npos) {
      return fail("'" + header + "' cannot be named in an #include");
    }
    text.append("#include \"").append(header).append("\"\n");
  }
  Inputs with_flags = inputs;
  if (!inputs.flags && inputs.build_dir.empty()) with_flags.flags.emplace();
  BuildCompiler build_compiler;
  auto command = command_for(with_flags, inputs.files.front(), build_compiler);
  if (!command) return Status::failed;

  std::vector<std::string>& arguments = command->CommandLine;
  std::erase(arguments, command->Filename);
  std::erase(arguments, "--");
  llvm::append_range(arguments, more_flags);
  command->Filename = "/galpi-headers";
  arguments.insert(arguments.end(), {"-x", "c++", command->Filename});
  return run_command(*command, llvm::join(inputs.files, "' or '"),
                     {.analyse = analyse, .prepare = {}}, text);
}

}  // namespace galpi::tool

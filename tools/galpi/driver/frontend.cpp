#include "driver/frontend.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <memory>

#include "driver/clang_arguments.hpp"
#include "driver/imitation.hpp"
#include "driver/invocation.hpp"

namespace galpi::tool {
namespace {

using Preparation = llvm::function_ref<void(clang::CompilerInstance&)>;

class AnalysisAction : public clang::ASTFrontendAction {
 public:
  AnalysisAction(Preparation prepare, llvm::function_ref<void(clang::CompilerInstance&)> analyse)
      : prepare_(prepare), analyse_(analyse) {}

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    prepare_(compiler);
    return std::make_unique<clang::ASTConsumer>();
  }

  void ExecuteAction() override {
    clang::CompilerInstance& compiler = getCompilerInstance();
    clang::ASTFrontendAction::ExecuteAction();
    clang::DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
    if (diagnostics.hasErrorOccurred()) return;
    diagnostics.setIgnoreAllWarnings(false);
    diagnostics.setWarningsAsErrors(false);
    // Until now, all was held back.
    diagnostics.setClient(
        new clang::TextDiagnosticPrinter(llvm::errs(), &compiler.getDiagnosticOpts()));
    diagnostics.getClient()->BeginSourceFile(compiler.getLangOpts(), &compiler.getPreprocessor());
    compiler.setVerboseOutputStream(llvm::errs());
    analyse_(compiler);
  }

 private:
  Preparation prepare_;
  llvm::function_ref<void(clang::CompilerInstance&)> analyse_;
};

/// One source to parse, and what to do with it.
struct Job {
  BuildCommand command;
  std::string shown_name;
  Analysis analyse;
  Preparation prepare;
  std::string text;  ///< If it is not empty, it stands in for the command's file.
};

struct Attempt {
  std::optional<Status> status;  ///< Nothing if the source does not compile.
  std::string errors;
};

Attempt parse(const Job& job, const BuildCompiler& build_compiler,
              const clang::CompilerInvocation& invocation, const FileSystem& file_system) {
  Attempt attempt;
  llvm::raw_string_ostream errors(attempt.errors);
  const bool imitates = build_compiler.toolchain && build_compiler.mismatch.empty();
  CompilerProbe clang;
  if (imitates) {
    BuildCommand same_flags = job.command;
    same_flags.flags = parse_flags(build_compiler.toolchain->flags);
    clang = {.directory = job.command.directory,
             .command = clang_arguments(same_flags, build_compiler)};
  }
  clang::CompilerInstance compiler;
  compiler.setInvocation(std::make_shared<clang::CompilerInvocation>(invocation));
  compiler.createDiagnostics(
      new clang::TextDiagnosticPrinter(errors, &compiler.getDiagnosticOpts()));
  compiler.setVerboseOutputStream(errors);
  compiler.createFileManager(
      clang::createVFSFromCompilerInvocation(invocation, compiler.getDiagnostics(), file_system));
  const auto prepare = [&](clang::CompilerInstance& /*same*/) {
    if (imitates) imitate(*build_compiler.toolchain, clang, compiler.getPreprocessor());
    if (job.prepare) job.prepare(compiler);
  };
  const auto analyse = [&](clang::CompilerInstance& /*same*/) {
    attempt.status = job.analyse(compiler, build_compiler);
  };
  AnalysisAction action(prepare, analyse);
  compiler.ExecuteAction(action);
  return attempt;
}

llvm::StringRef first_error(llvm::StringRef errors) {
  for (const llvm::StringRef line : llvm::split(errors, '\n')) {
    if (line.contains("error: ")) return line;
  }
  return errors;
}

Status run_job(const Job& job) {
  const auto file_system = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::vfs::createPhysicalFileSystem());
  if (!job.text.empty()) {
    const auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    memory->addFile(job.command.file, 0, llvm::MemoryBuffer::getMemBuffer(job.text));
    file_system->pushOverlay(memory);
  }
  if (const std::error_code error =
          file_system->setCurrentWorkingDirectory(job.command.directory)) {
    return fail("cannot enter '" + job.command.directory + "': " + error.message());
  }
  auto build_compiler = identify_compiler(job.command);
  if (!build_compiler) return fail(build_compiler.takeError());
  auto invocation = make_invocation(job.command, *build_compiler, file_system);
  if (!invocation)
    return fail("cannot parse '" + job.shown_name + "': " + llvm::toString(invocation.takeError()));

  const Attempt attempt = parse(job, *build_compiler, **invocation, file_system);
  if (attempt.status) return *attempt.status;
  if (build_compiler->toolchain) {
    build_compiler->mismatch = ("Clang cannot parse the code that it has for '" +
                                job.command.compiler.back() + "': " + first_error(attempt.errors))
                                   .str();
    if (const auto status = parse(job, *build_compiler, **invocation, file_system).status)
      return *status;
  }
  llvm::errs() << attempt.errors;
  return fail("'" + job.shown_name + "' does not compile");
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

Status analyse_file(const Inputs& inputs, const std::string& file, Analysis analyse,
                    Preparation prepare) {
  if (!is_readable(file)) return Status::failed;
  auto command = find_build_command(inputs, file);
  if (!command) return fail(command.takeError());
  return run_job({.command = std::move(*command),
                  .shown_name = file,
                  .analyse = analyse,
                  .prepare = prepare,
                  .text = ""});
}

}  // namespace

Status analyse_files(const Inputs& inputs, Analysis analyse, Preparation prepare) {
  Status worst = Status::ok;
  for (const std::string& file : inputs.files)
    worst = std::max(worst, analyse_file(inputs, file, analyse, prepare));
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
  auto command = find_build_command(with_flags, inputs.files.front());
  if (!command) return fail(command.takeError());
  llvm::append_range(command->flags, parse_flags(more_flags));
  llvm::append_range(command->flags, parse_flags({"-x", "c++"}));
  command->file = "/galpi-headers";
  return run_job({.command = std::move(*command),
                  .shown_name = llvm::join(inputs.files, "' or '"),
                  .analyse = [&](clang::CompilerInstance& compiler,
                                 const BuildCompiler& /*unused*/) { return analyse(compiler); },
                  .prepare = {},
                  .text = text});
}

}  // namespace galpi::tool

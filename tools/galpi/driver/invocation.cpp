#include "driver/invocation.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Serialization/ASTReader.h>

#include "driver/clang_arguments.hpp"

namespace galpi::tool {
namespace {

// Empty if it cannot be told.
std::string source_of_precompiled_header(const std::string& path, const FileSystem& file_system) {
  if (file_system->exists(path)) {
    clang::FileManager files({}, file_system);
    const auto quiet = clang::CompilerInstance::createDiagnostics(
        new clang::DiagnosticOptions(), new clang::IgnoringDiagConsumer());
    std::string source = clang::ASTReader::getOriginalSourceFile(
        path, files, clang::RawPCHContainerReader(), *quiet);
    if (!source.empty()) return source;
  }
  const std::string beside = llvm::StringRef(path).rsplit('.').first.str();
  return file_system->exists(beside) ? beside : "";
}

// The precompiled file may be another compiler's, or not built yet, and holds no tokens.
llvm::Error read_precompiled_header_as_text(clang::PreprocessorOptions& settings,
                                            const FileSystem& file_system) {
  const std::string path = std::exchange(settings.ImplicitPCHInclude, "");
  // CMake names the header too.
  const auto is_its_source = [&](const std::string& header) {
    return llvm::sys::path::filename(header) == llvm::sys::path::stem(path);
  };
  if (path.empty() || llvm::any_of(settings.Includes, is_its_source)) return llvm::Error::success();
  const std::string source = source_of_precompiled_header(path, file_system);
  if (source.empty())
    return llvm::createStringError("cannot find the header that '" + path + "' is made from");
  settings.Includes.insert(settings.Includes.begin(), source);
  return llvm::Error::success();
}

}  // namespace

llvm::Expected<std::unique_ptr<clang::CompilerInvocation>> make_invocation(
    const BuildCommand& command, const BuildCompiler& compiler, const FileSystem& file_system) {
  std::vector<std::string> arguments = clang_arguments(command, compiler);
  arguments.push_back(command.file.starts_with('-') ? "./" + command.file : command.file);
  std::vector<const char*> words;
  words.reserve(arguments.size());
  for (const std::string& argument : arguments) words.push_back(argument.c_str());

  clang::CreateInvocationOptions settings;
  settings.Diags = clang::CompilerInstance::createDiagnostics(new clang::DiagnosticOptions());
  settings.Diags->setIgnoreAllWarnings(true);
  settings.VFS = file_system;
  auto invocation = clang::createInvocation(words, settings);
  if (!invocation || settings.Diags->hasErrorOccurred())
    return llvm::createStringError("Clang does not accept its flags");
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getDependencyOutputOpts() = {};
  if (llvm::Error error =
          read_precompiled_header_as_text(invocation->getPreprocessorOpts(), file_system))
    return error;
  return invocation;
}

}  // namespace galpi::tool

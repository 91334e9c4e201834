#include "driver/build_compiler.hpp"

#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

namespace galpi::tool {

BuildCompiler identify_compiler(const std::string& program) {
  const auto path = llvm::sys::findProgramByName(program);
  llvm::SmallString<128> answer;
  if (!path || llvm::sys::fs::createTemporaryFile("galpi", "txt", answer)) return {};
  const llvm::FileRemover remover(answer);
  llvm::sys::ExecuteAndWait(*path, {program, "-x", "c++", "-dM", "-E", "-"}, std::nullopt,
                            {"", answer.str(), ""});
  const auto macros = llvm::MemoryBuffer::getFile(answer);
  const auto number = [&](const std::string& name) {
    unsigned value = 0;
    if (macros)
      (*macros)->getBuffer().split("#define " + name + " ").second.consumeInteger(10, value);
    return value;
  };
  if (const unsigned major = number("__clang_major__")) {
    return {BuildCompiler::Kind::clang, llvm::VersionTuple(major, number("__clang_minor__"))};
  }
  if (const unsigned major = number("__GNUC__")) {
    return {BuildCompiler::Kind::gcc, llvm::VersionTuple(major, number("__GNUC_MINOR__"))};
  }
  return {};
}

}  // namespace galpi::tool

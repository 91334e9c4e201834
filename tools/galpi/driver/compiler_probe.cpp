#include "driver/compiler_probe.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>

#include <array>

#include "driver/files.hpp"

namespace galpi::tool {
namespace {

namespace fs = llvm::sys::fs;

std::string contents_of(llvm::StringRef path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : "";
}

CompilerProbe::Answer execute(llvm::ArrayRef<llvm::StringRef> words, llvm::StringRef directory,
                              llvm::StringRef input) {
  std::array<llvm::SmallString<128>, 3> streams;
  std::error_code error;
  const auto clean_up = llvm::make_scope_exit([&] {
    for (const auto& path : streams) std::ignore = fs::remove(path);
  });
  for (auto& path : streams) {
    if (!error) error = fs::createTemporaryFile("galpi", "", path);
  }
  if (!error) error = llvm::sys::writeFileWithEncoding(streams[0], input);
  if (error) return {.output = "", .errors = "cannot write a temporary file: " + error.message()};
  std::string problem;
  int status = 0;
  // The flags may hold relative paths.
  error = in_folder(directory, [&] {
    status = llvm::sys::ExecuteAndWait(words.front(), words, std::nullopt,
                                       {streams[0].str(), streams[1].str(), streams[2].str()}, 0, 0,
                                       &problem);
  });
  if (error) return {.output = "", .errors = error.message()};
  return {.succeeded = status == 0,
          .output = contents_of(streams[1]),
          .errors = contents_of(streams[2]) + problem};
}

}  // namespace

Macros CompilerProbe::Answer::macros() const {
  Macros macros;
  for (llvm::StringRef line : llvm::split(output, '\n')) {
    if (!line.consume_front("#define ")) continue;
    const llvm::StringRef name = line.take_front(line.find_first_of(" ("));
    macros.emplace(name, line.drop_front(name.size()).rtrim());
  }
  return macros;
}

const CompilerProbe::Answer& CompilerProbe::run(llvm::ArrayRef<llvm::StringRef> flags,
                                                llvm::StringRef input) const {
  static std::map<std::vector<std::string>, Answer> answers;
  std::vector<llvm::StringRef> words(command.begin(), command.end());
  llvm::append_range(words, flags);
  std::vector<std::string> question(words.begin(), words.end());
  question.insert(question.end(), {directory, input.str()});
  const auto [entry, is_new] = answers.try_emplace(std::move(question));
  if (is_new) entry->second = execute(words, directory, input);
  return entry->second;
}

const CompilerProbe::Answer& CompilerProbe::preprocess(llvm::ArrayRef<llvm::StringRef> flags,
                                                       llvm::StringRef source) const {
  std::vector<llvm::StringRef> all = flags.vec();
  all.insert(all.end(), {"-w", "-E", "-x", "c++", "-"});
  return run(all, source);
}

}  // namespace galpi::tool

#include "driver/flags.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Option/OptTable.h>
#include <llvm/Support/CommandLine.h>

namespace galpi::tool {
namespace {

llvm::SmallVector<const char*> pointers_to(llvm::ArrayRef<std::string> words) {
  return llvm::to_vector(llvm::map_range(words, [](const auto& word) { return word.c_str(); }));
}

}  // namespace

bool Flag::starts_with_any(llvm::ArrayRef<llvm::StringRef> prefixes) const {
  return llvm::any_of(prefixes,
                      [&](std::string_view prefix) { return words.front().starts_with(prefix); });
}

std::vector<Flag> parse_flags(llvm::ArrayRef<std::string> words) {
  const llvm::opt::OptTable& table = clang::driver::getDriverOptTable();
  const auto pointers = pointers_to(words);
  const llvm::opt::InputArgList list(pointers.begin(), pointers.end());
  std::vector<Flag> flags;
  for (unsigned next = 0; next < words.size();) {
    const unsigned first = next;
    const auto parsed = table.ParseOneArg(list, next, llvm::opt::Visibility(options::ClangOption));
    const bool lacks_value = next > words.size();
    if (lacks_value) next = static_cast<unsigned>(words.size());
    flags.push_back({.option = parsed ? parsed->getOption() : table.getOption(options::OPT_UNKNOWN),
                     .words = words.slice(first, next - first).vec(),
                     .value = parsed && parsed->getNumValues() > 0 ? parsed->getValue() : "",
                     .lacks_value = lacks_value});
  }
  return flags;
}

const Flag* find_last(llvm::ArrayRef<Flag> flags, options::ID option) {
  for (const Flag& flag : llvm::reverse(flags)) {
    if (flag.is(option)) return &flag;
  }
  return nullptr;
}

llvm::Expected<std::vector<std::string>> expand_response_files(llvm::ArrayRef<std::string> words,
                                                               llvm::StringRef directory) {
  auto pointers = pointers_to(words);
  llvm::BumpPtrAllocator memory;
  llvm::cl::ExpansionContext expansion(memory, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = expansion.setCurrentDir(directory).expandResponseFiles(pointers)) {
    return error;
  }
  std::vector<std::string> expanded;
  for (const llvm::StringRef word : pointers) {
    if (!word.starts_with("@")) {
      expanded.push_back(word.str());
    } else if (!word.ends_with(".modmap")) {  // CMake writes those only during the build.
      return llvm::createStringError("cannot read the response file '" + word.drop_front() + "'");
    }
  }
  return expanded;
}

}  // namespace galpi::tool

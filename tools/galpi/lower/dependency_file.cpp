#include "lower/dependency_file.hpp"

#include <clang/Basic/MakeSupport.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include "driver/files.hpp"

namespace galpi::tool {
namespace {

std::optional<std::string> dependency_file(llvm::ArrayRef<Flag> flags) {
  for (const Flag& flag : flags) {
    llvm::StringRef word = flag.words.front();
    if (word.consume_front("-Wp,-MD,") || word.consume_front("-Wp,-MMD,"))
      return word.split(',').first.str();
  }
  if (find_last(flags, options::OPT_MD) == nullptr && find_last(flags, options::OPT_MMD) == nullptr)
    return std::nullopt;
  if (const Flag* named = find_last(flags, options::OPT_MF)) return named->value;
  llvm::SmallString<256> path(find_last(flags, options::OPT_o)->value);
  llvm::sys::path::replace_extension(path, "d");
  return path.str().str();
}

std::size_t end_of_first_rule(llvm::StringRef text) {
  std::size_t end = text.find('\n');
  while (end != llvm::StringRef::npos && text.take_front(end).ends_with("\\"))
    end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

}  // namespace

Status add_dependencies(llvm::ArrayRef<Flag> flags, llvm::ArrayRef<std::string> paths) {
  const auto path = dependency_file(flags);
  if (!path) return Status::ok;
  const auto file = llvm::MemoryBuffer::getFile(*path);
  if (!file) return fail("cannot read '" + *path + "': " + file.getError().message());
  const llvm::StringRef old = (*file)->getBuffer();
  std::string rule = old.take_front(end_of_first_rule(old)).str();
  std::string rest = old.drop_front(rule.size()).str();
  for (const std::string& each : paths) {
    llvm::SmallString<256> quoted;
    clang::quoteMakeTarget(each, quoted);
    rule.append(" \\\n ").append(quoted.str());
    // -MP asks for a rule that lets the build go on once the file is deleted.
    if (find_last(flags, options::OPT_MP) != nullptr) rest.append(quoted.str()).append(":\n");
  }
  return write_output(*path, rule + rest);
}

}  // namespace galpi::tool

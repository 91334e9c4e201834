#include "check/rewriting.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "driver/files.hpp"

namespace galpi::tool::check {
namespace {

using clang::tooling::Replacement;
using clang::tooling::Replacements;

struct FileEdits {
  std::uint64_t file_hash = 0;
  std::set<Replacement> taken;  ///< Two findings may have one remedy.
  Replacements merged;

  // Adds all of the fix or none. Insertions at one place follow each other.
  bool add(const Report& report) {
    Replacements with_fix = merged;
    for (const Edit& each : report.fix) {
      const Replacement& edit = each.replacement;
      if (taken.contains(edit)) continue;
      const auto overlaps = [&](const Replacement& other) {
        return edit.getOffset() < other.getOffset() + other.getLength() &&
               other.getOffset() < edit.getOffset() + edit.getLength();
      };
      if (llvm::any_of(taken, overlaps)) return false;
      with_fix = with_fix.merge(
          Replacements({edit.getFilePath(), with_fix.getShiftedCodePosition(edit.getOffset()),
                        edit.getLength(), edit.getReplacementText()}));
    }
    for (const Edit& each : report.fix) taken.insert(each.replacement);
    merged = with_fix;
    file_hash = report.file_hash;
    return true;
  }
};

llvm::Error rewrite_file(const std::string& path, const FileEdits& edits) {
  const auto refuse = [&](const std::string& reason) {
    return llvm::createStringError("cannot fix '" + path + "': " + reason);
  };
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer) return refuse(buffer.getError().message());
  if (llvm::xxh3_64bits((*buffer)->getBuffer()) != edits.file_hash) {
    return refuse("it has changed since it was checked");
  }
  if (!llvm::sys::fs::can_write(path)) return refuse("it is read-only");
  auto permissions = llvm::FilePermissionsApplier::create(path);
  if (!permissions) return permissions.takeError();
  auto text = applyAllReplacements((*buffer)->getBuffer(), edits.merged);
  if (!text) return text.takeError();
  if (llvm::Error error = write_file(path, *text)) return error;
  return permissions->apply(path);
}

}  // namespace

llvm::Expected<std::size_t> apply_fixes(llvm::ArrayRef<Report> reports) {
  std::map<std::string, FileEdits> files;
  std::size_t fixed = 0;
  for (const Report& report : reports) {
    if (!report.fix.empty() && files[report.place.path].add(report)) ++fixed;
  }
  for (const auto& [path, edits] : files) {
    if (llvm::Error error = rewrite_file(path, edits)) return error;
  }
  return fixed;
}

}  // namespace galpi::tool::check

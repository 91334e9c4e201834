#include "check/baseline.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>
#include <utility>
#include <vector>

#include "driver/files.hpp"

namespace galpi::tool::check {

// NOLINTNEXTLINE(readability-identifier-naming): llvm::json looks for this name.
bool fromJSON(const llvm::json::Value& value, Baseline::Entry& entry, llvm::json::Path path) {
  llvm::json::ObjectMapper object(value, path);
  return object && object.map("file", entry.file) && object.map("function", entry.function) &&
         object.map("rule", entry.rule) && object.map("code", entry.code);
}

Baseline::Baseline(std::string path) : path_(std::move(path)) {
  std::error_code ignored;  // Reading or writing the file then says what is wrong.
  folder_ = std::filesystem::weakly_canonical(std::filesystem::absolute(path_, ignored), ignored)
                .parent_path();
}

llvm::Expected<Baseline> Baseline::read(const std::string& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer) {
    return llvm::createStringError("cannot read the baseline '" + path +
                                   "': " + buffer.getError().message());
  }
  llvm::StringRef text = (*buffer)->getBuffer();
  if (text.contains('\0')) return llvm::createStringError("'" + path + "' is not UTF-8 text");
  text.consume_front(byte_order_mark);
  auto entries = llvm::json::parse<std::vector<Entry>>(text, "findings");
  if (!entries) {
    return llvm::createStringError(
        "'" + path + "' is not a baseline of galpi check: " + llvm::toString(entries.takeError()));
  }
  Baseline baseline(path);
  baseline.entries_.insert(entries->begin(), entries->end());
  return baseline;
}

llvm::Expected<Baseline> Baseline::read_or_begin(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_empty(path, missing) || missing ? Baseline(path) : read(path);
}

std::string Baseline::relative(const std::string& file) const {
  return as_utf8(std::filesystem::path(file).lexically_relative(folder_).generic_string());
}

Baseline::Entry Baseline::entry_for(const Report& report) const {
  return {relative(report.place.path), report.function, rule_name(report.rule), report.code};
}

bool Baseline::take(const Report& report) { return !entries_.extract(entry_for(report)).empty(); }

llvm::Error Baseline::write(const std::set<std::string>& checked_files,
                            llvm::ArrayRef<Report> reports) {
  std::set<std::string> checked;
  for (const std::string& file : checked_files) checked.insert(relative(file));
  std::erase_if(entries_, [&](const Entry& entry) {
    return checked.contains(entry.file) || !llvm::sys::fs::exists(folder_ + "/" + entry.file);
  });
  for (const Report& report : reports) entries_.insert(entry_for(report));
  llvm::json::Array array;
  for (const Entry& entry : entries_) {
    array.push_back(llvm::json::Object{{"file", entry.file},
                                       {"function", entry.function},
                                       {"rule", entry.rule},
                                       {"code", entry.code}});
  }
  return write_file(path_, llvm::formatv("{0:2}\n", llvm::json::Value(std::move(array))).str());
}

}  // namespace galpi::tool::check

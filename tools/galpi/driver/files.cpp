#include "driver/files.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_ostream.h>

#include <tuple>

namespace galpi::tool {

std::string as_utf8(llvm::StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

llvm::Error write_file(llvm::StringRef path, llvm::StringRef text) {
  return llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << text;
    return llvm::Error::success();
  });
}

Status write_output(llvm::StringRef path, llvm::StringRef text) {
  llvm::Error error = write_file(path, text);
  return error ? fail("cannot write " + llvm::toString(std::move(error))) : Status::ok;
}

std::error_code in_folder(llvm::StringRef folder, llvm::function_ref<void()> work) {
  llvm::SmallString<256> home;
  if (const std::error_code error = llvm::sys::fs::current_path(home)) return error;
  if (const std::error_code error = llvm::sys::fs::set_current_path(folder)) return error;
  work();
  std::ignore = llvm::sys::fs::set_current_path(home);
  return {};
}

}  // namespace galpi::tool

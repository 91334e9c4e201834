#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <string>

#include "driver/command.hpp"

namespace galpi::tool {

constexpr llvm::StringLiteral byte_order_mark = "\xEF\xBB\xBF";

/// Where a file's text begins, past any byte order mark.
inline std::size_t start_of_text(llvm::StringRef file) {
  return file.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
}

/// The text, with U+FFFD for each byte that is not UTF-8.
std::string as_utf8(llvm::StringRef text);

/// Writes the file whole or not at all. `-` is standard output.
llvm::Error write_file(llvm::StringRef path, llvm::StringRef text);
/// The same, but it prints the error.
Status write_output(llvm::StringRef path, llvm::StringRef text);

/// Calls `work` with `folder` as the working directory, since a child starts where its parent is.
std::error_code in_folder(llvm::StringRef folder, llvm::function_ref<void()> work);

}  // namespace galpi::tool

#include "driver/library_headers.hpp"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/STLExtras.h>

#include <array>

#include "driver/clang_arguments.hpp"

namespace galpi::tool {
namespace {

// A public header of glibc, musl, Bionic, newlib or MinGW includes one of these private ones.
constexpr std::array c_library_marks{"<features.h>", "<bits/",  "<sys/cdefs.h>",
                                     "_ansi.h",      "<_mingw", "<crtdefs.h>"};

}  // namespace

LibraryHeaders::LibraryHeaders(const clang::SourceManager& sources,
                               llvm::ArrayRef<std::string> include_folders)
    : sources_(&sources), whole_folders_{GALPI_CLANG_RESOURCE_DIR "/"} {
  for (const std::string& folder : include_folders) {
    const std::string prefix = folder + "/";
    const bool is_whole =
        llvm::StringRef(prefix).contains("/c++/") || is_compilers_own_folder(folder);
    (is_whole ? whole_folders_ : shared_folders_).push_back(prefix);
  }
}

bool LibraryHeaders::contains(clang::FileID file) {
  if (const auto found = known_.find(file); found != known_.end()) return found->second;
  const clang::SourceLocation included_at = sources_->getIncludeLoc(file);
  const bool result =
      is_one_itself(file) || (included_at.isValid() && contains(sources_->getFileID(included_at)));
  known_[file] = result;
  return result;
}

bool LibraryHeaders::is_one_itself(clang::FileID file) const {
  const clang::OptionalFileEntryRef entry = sources_->getFileEntryRefForID(file);
  if (!entry) return false;
  const llvm::StringRef path = entry->getName();
  const auto is_in_c_library = [&](const std::string& folder) {
    llvm::StringRef name = path;
    if (!name.consume_front(folder) || !name.ends_with(".h")) return false;
    if (name.contains('/')) return name.starts_with("bits/") || name.starts_with("sys/");
    const llvm::StringRef text = sources_->getBufferData(file);
    return llvm::any_of(c_library_marks, [&](const char* mark) { return text.contains(mark); });
  };
  return llvm::any_of(whole_folders_,
                      [&](const auto& folder) { return path.starts_with(folder); }) ||
         llvm::any_of(shared_folders_, is_in_c_library);
}

}  // namespace galpi::tool

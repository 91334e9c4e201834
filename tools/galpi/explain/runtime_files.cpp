#include "explain/runtime_files.hpp"

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "explain_folders.inc"

namespace galpi::tool {
namespace {

std::string beside_command(const llvm::Twine& relative) {
  static int anchor = 0;
  llvm::SmallString<256> path(llvm::sys::fs::getMainExecutable("galpi", &anchor));
  llvm::sys::path::append(path, "..", relative);
  llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  return path.str().str();
}

// Empty if it was not built.
std::string find_library(const std::string& name) {
  for (const char* folder : {GALPI_LIB_FROM_BIN, "../lib"}) {
    for (const char* extension : {".a", ".so"}) {
      std::string path = beside_command(llvm::Twine(folder) + "/lib" + name + extension);
      if (llvm::sys::fs::exists(path)) return path;
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> RuntimeFiles::include_flags() {
  std::vector<std::string> flags;
  for (const char* folder : {GALPI_INCLUDE_FROM_BIN, "../include", "../generated"})
    flags.push_back("-idirafter" + beside_command(folder));
  return flags;
}

void RuntimeFiles::note_includes(const clang::SourceManager& sources) {
  namespace path = llvm::sys::path;
  for (const auto& [file, contents] :
       llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end())) {
    const llvm::StringRef folder = path::parent_path(file.getName());
    if (path::filename(path::parent_path(folder)) == "galpi")
      included_folders_.emplace(path::filename(folder));
  }
}

std::vector<std::string> RuntimeFiles::link_flags() const {
  std::vector<std::string> flags;
  const auto link = [&](const std::string& name) {
    const std::string library = find_library(name);
    if (library.empty()) return false;
    flags.push_back(library);
    if (library.ends_with(".so"))
      flags.insert(flags.end(),
                   {"-Xlinker", "-rpath=" + llvm::sys::path::parent_path(library).str()});
    return true;
  };
  const bool has_asio = included_folders_.contains("asio");
  if (has_asio) link("galpi-asio");
  if ((has_asio || included_folders_.contains("fiber")) && link("galpi-fiber"))
    flags.emplace_back("-lboost_context");
  if (included_folders_.contains("test")) link("galpi-test");
  if (included_folders_.contains("core")) link("galpi");
  return flags;
}

}  // namespace galpi::tool

#pragma once

#include <deque>
#include <string>

#include "lower/include_recorder.hpp"
#include "lower/lowered_file.hpp"

namespace galpi::tool {

struct SourceOptions {
  bool line_directives = false;
  /// Rewrite the main file's `#include "..."` so that it means the same from any folder.
  bool is_relocated = false;
};

/// One source that stands for the main file and the lowered headers, with the code that their
/// machines share. `files` is from lower_files(). If nothing was lowered, it is the main file.
std::string print_source(const std::deque<LoweredFile>& files, const IncludeRecorder& includes,
                         SourceOptions options);

}  // namespace galpi::tool

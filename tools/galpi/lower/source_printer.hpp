#pragma once

#include <deque>
#include <string>

#include "lower/include_recorder.hpp"
#include "lower/inlining.hpp"
#include "lower/lowered_file.hpp"

namespace galpi::tool {

struct SourceOptions {
  bool line_directives = false;
  /// Rewrite the main file's `#include "..."` so that it means the same from any folder.
  bool is_relocated = false;
};

/// One source that stands for the main file and the lowered headers, with the code that their
/// machines share. `files` is from lower_files(), and `inlining` has those that were lowered. If
/// nothing was lowered, it is the main file.
std::string print_source(const std::deque<LoweredFile>& files, const IncludeRecorder& includes,
                         const Inlining& inlining, SourceOptions options);

}  // namespace galpi::tool

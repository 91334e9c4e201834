#pragma once

#include <functional>
#include <string>
#include <vector>

#include "driver/command.hpp"

namespace clang {
class SourceManager;
}

namespace galpi::tool {

class LoweredFile;

struct LoweringOptions {
  bool is_strict = false;
  bool line_directives = false;
  /// If the output is to be compiled in place of the source, the folder that it will be in.
  std::optional<std::string> compiled_in;
  /// If it is given, the machines report to support/watch.hpp, and it is shown each lowered file.
  std::function<void(const LoweredFile&, const clang::SourceManager&)> watcher{};
};

/// A source, and the headers that the filter selects, lowered into one text.
struct LoweredSource {
  Status status = Status::ok;  ///< The rest is set only if it is ok.
  std::string text;
  bool has_machines = false;
  std::vector<std::string> copied_headers;  ///< The compiler will not open these.
  /// With `compiled_in`: whether `#include "..."` must still be sought beside the source.
  bool needs_source_folder = false;
};

/// Lowers the one file of `inputs`, and reports what stays native.
LoweredSource lower_source(const Inputs& inputs, const LoweringOptions& options);

}  // namespace galpi::tool

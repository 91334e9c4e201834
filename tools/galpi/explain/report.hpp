#pragma once

#include <optional>
#include <vector>

#include "explain/explanation.hpp"
#include "explain/recording.hpp"

namespace galpi::tool {

/// All that one use of `galpi explain` has found.
struct Report {
  std::vector<Explanation> coroutines;
  std::optional<Recording> run;
  std::optional<std::uint64_t> max_frame_size;
};

void print_json(const Report& report, llvm::raw_ostream& out);
/// One HTML file, which holds the report as JSON and the code in page/ that shows it.
void print_page(const Report& report, llvm::raw_ostream& out);

}  // namespace galpi::tool

#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <cstddef>

#include "check/report.hpp"

namespace galpi::tool::check {

/// Applies the fixes of `reports` to their files, and gives the number of findings that it fixed.
/// A fix that overlaps an earlier one is left for another run.
llvm::Expected<std::size_t> apply_fixes(llvm::ArrayRef<Report> reports);

}  // namespace galpi::tool::check

#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/raw_ostream.h>

#include "check/report.hpp"

namespace galpi::tool::check {

/// Prints a SARIF 2.1.0 log with one run. `is_complete` says that every file could be checked.
void print_sarif(llvm::ArrayRef<Report> reports, bool is_complete, llvm::raw_ostream& out);

}  // namespace galpi::tool::check

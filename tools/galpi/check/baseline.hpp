#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/Error.h>

#include <compare>
#include <set>
#include <string>

#include "check/report.hpp"

namespace galpi::tool::check {

/// The findings that a project already knows of. An entry has no line number, and its path is
/// relative to the baseline's own folder, so it survives edits elsewhere and a new checkout.
class Baseline {
 public:
  struct Entry {
    std::string file;
    std::string function;
    std::string rule;
    std::string code;

    auto operator<=>(const Entry&) const = default;
  };

  static llvm::Expected<Baseline> read(const std::string& path);
  /// The same, but a file that is not there yet is an empty baseline.
  static llvm::Expected<Baseline> read_or_begin(const std::string& path);

  /// Whether `report` is known. Each entry answers for one finding.
  bool take(const Report& report);

  /// Replaces the entries of `checked_files`, and of files that are gone, with `reports`.
  llvm::Error write(const std::set<std::string>& checked_files, llvm::ArrayRef<Report> reports);

 private:
  explicit Baseline(std::string path);
  [[nodiscard]] std::string relative(const std::string& file) const;
  [[nodiscard]] Entry entry_for(const Report& report) const;

  std::string path_;
  std::string folder_;
  std::multiset<Entry> entries_;
};

}  // namespace galpi::tool::check

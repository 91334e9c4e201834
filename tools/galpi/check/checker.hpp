#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "check/baseline.hpp"
#include "check/configuration.hpp"
#include "check/report.hpp"
#include "driver/frontend.hpp"

namespace galpi::tool::check {

/// Checks one translation unit after another, and gathers each new finding once.
class Checker {
 public:
  struct Options {
    HeaderFilter header_filter;
    std::vector<Rule> disabled;
    std::string configuration_file;  ///< If it is empty, each source has the nearest.
    std::optional<Baseline> known;
    bool prints = true;  ///< Whether findings are printed, as a compiler's are.
  };

  explicit Checker(Options options) : options_(std::move(options)) {}

  /// Gives Status::failed if the configuration is unusable, and otherwise Status::ok.
  Status check(clang::CompilerInstance& compiler, const BuildCompiler& build_compiler);

  [[nodiscard]] const std::vector<Report>& reports() const { return reports_; }
  [[nodiscard]] const std::set<std::string>& checked_files() const { return checked_files_; }
  [[nodiscard]] bool has_selected_header() const { return has_selected_header_; }

 private:
  const std::optional<Configuration>& configuration_for(const std::string& source);

  Options options_;
  std::map<std::string, std::optional<Configuration>> configurations_;
  std::set<std::tuple<Place, Rule, std::string>> seen_;
  std::vector<Report> reports_;
  std::set<std::string> checked_files_;
  bool has_selected_header_ = false;
};

}  // namespace galpi::tool::check

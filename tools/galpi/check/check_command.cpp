#include "check/check_command.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/WithColor.h>

#include <algorithm>
#include <cstddef>
#include <utility>

#include "check/checker.hpp"
#include "check/rewriting.hpp"
#include "check/sarif.hpp"

namespace galpi::tool {
namespace {

std::string how_to_write(const std::string& baseline, const Inputs& inputs) {
  const std::string option = "--write-baseline='" + baseline + "'";
  if (inputs.build_dir.empty()) return "give " + option + " in place of --baseline";
  const HeaderFilter& filter = inputs.header_filter;
  return "run: galpi check -p '" + inputs.build_dir + "' " +
         (filter.is_given() ? "--header-filter='" + filter.text() + "' " : "") + option;
}

}  // namespace

CheckCommand::CheckCommand()
    : Command("check", "Find dangling references, blocked threads and what GCC miscompiles"),
      disabled_("disable", llvm::cl::desc("The rules not to apply, separated by commas"),
                llvm::cl::CommaSeparated, llvm::cl::sub(subcommand()), llvm::cl::cat(category())),
      configuration_("config", llvm::cl::desc("Use this file, not the nearest .galpi-check.yaml"),
                     llvm::cl::value_desc("FILE"), llvm::cl::sub(subcommand()),
                     llvm::cl::cat(category())),
      format_("format", llvm::cl::desc("How to give the findings"), llvm::cl::init(Format::text),
              llvm::cl::values(
                  clEnumValN(Format::text, "text", "as a compiler does, on standard error"),
                  clEnumValN(Format::sarif, "sarif", "as SARIF 2.1.0, on standard output")),
              llvm::cl::sub(subcommand()), llvm::cl::cat(category())),
      fix_("fix", llvm::cl::desc("Edit the sources where the remedy is mechanical"),
           llvm::cl::sub(subcommand()), llvm::cl::cat(category())),
      baseline_("baseline", llvm::cl::desc("Leave out the findings that this file lists"),
                llvm::cl::value_desc("FILE"), llvm::cl::sub(subcommand()),
                llvm::cl::cat(category())),
      new_baseline_("write-baseline", llvm::cl::desc("List the findings in this file, as known"),
                    llvm::cl::value_desc("FILE"), llvm::cl::sub(subcommand()),
                    llvm::cl::cat(category())),
      is_default_filter_(
          "default-header-filter", llvm::cl::Hidden,
          llvm::cl::desc("The filter is galpi_check()'s own, and may select nothing"),
          llvm::cl::sub(subcommand()), llvm::cl::cat(category())) {
  for (const auto& [index, text] : llvm::enumerate(check::rule_texts)) {
    disabled_.getParser().addLiteralOption(text.name, static_cast<int>(index), text.summary);
  }
}

Status CheckCommand::check_files(const Inputs& inputs, check::Checker& checker) const {
  const Status status =
      analyse_files(inputs, [&](clang::CompilerInstance& compiler, const BuildCompiler& build) {
        return checker.check(compiler, build);
      });
  if (status == Status::ok && inputs.header_filter.is_given() && !is_default_filter_ &&
      !checker.has_selected_header()) {
    llvm::WithColor::warning(llvm::errs(), "galpi")
        << "--header-filter='" << inputs.header_filter.text()
        << "' selected no header; it is matched with absolute paths, and never a system header's\n";
  }
  return status;
}

Status CheckCommand::run(const Inputs& inputs) {
  check::Checker::Options options{.header_filter = inputs.header_filter,
                                  .disabled = {disabled_.begin(), disabled_.end()},
                                  .configuration_file = configuration_,
                                  .known = {},
                                  .prints = format_ == Format::text};
  if (new_baseline_.getNumOccurrences() > 0) return write_baseline(inputs, std::move(options));
  if (baseline_.getNumOccurrences() > 0) {
    if (!llvm::sys::fs::exists(baseline_)) {
      return fail("cannot read the baseline '" + baseline_ + "': No such file. To write it, " +
                  how_to_write(baseline_, inputs));
    }
    auto known = check::Baseline::read(baseline_);
    if (!known) return fail(llvm::toString(known.takeError()));
    options.known = std::move(*known);
  }
  check::Checker checker(std::move(options));
  const Status status = check_files(inputs, checker);
  if (format_ == Format::sarif) {
    check::print_sarif(checker.reports(), status == Status::ok, llvm::outs());
    llvm::outs().flush();
    if (const std::error_code error = llvm::outs().error()) {
      llvm::outs().clear_error();
      return fail("cannot write the SARIF log: " + error.message());
    }
  }
  std::size_t open = checker.reports().size();
  if (fix_ && open > 0) {
    auto fixed = check::apply_fixes(checker.reports());
    if (!fixed) return fail(llvm::toString(fixed.takeError()));
    llvm::errs() << "galpi: fixed " << *fixed << " of " << open << " findings\n";
    open -= *fixed;
  }
  return std::max(status, open > 0 ? Status::findings : Status::ok);
}

Status CheckCommand::write_baseline(const Inputs& inputs, check::Checker::Options options) {
  if (fix_ || format_ != Format::text || baseline_.getNumOccurrences() > 0) {
    return fail("--write-baseline goes with none of --baseline, --fix and --format=sarif");
  }
  auto baseline = check::Baseline::read_or_begin(new_baseline_);
  if (!baseline) return fail(llvm::toString(baseline.takeError()));
  options.prints = false;
  check::Checker checker(std::move(options));
  if (check_files(inputs, checker) != Status::ok) {
    return fail("'" + new_baseline_ + "' is not written, since not every file could be checked");
  }
  if (llvm::Error error = baseline->write(checker.checked_files(), checker.reports())) {
    return fail("cannot write the baseline " + llvm::toString(std::move(error)));
  }
  llvm::errs() << "galpi: findings written to '" << new_baseline_
               << "': " << checker.reports().size() << '\n';
  return Status::ok;
}

}  // namespace galpi::tool

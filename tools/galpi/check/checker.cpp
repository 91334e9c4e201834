#include "check/checker.hpp"

#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>

#include <algorithm>

#include "check/rules.hpp"
#include "check/suppressions.hpp"
#include "driver/coroutines.hpp"

namespace galpi::tool::check {
namespace {

// With only flags given, the code may be meant for any compiler.
bool concerns(Rule rule, const BuildCompiler& compiler) {
  if (rule < Rule::gcc_conditional || compiler.kind == BuildCompiler::Kind::unknown) return true;
  if (compiler.kind == BuildCompiler::Kind::clang) return false;
  return rule == Rule::gcc_conditional || compiler.version.getMajor() <= 12;
}

// A copy of galpi inside a project matches the project's header filter, but is not its to change.
bool is_in_galpis_header(Function function) {
  const SourceManager& sources = function->getASTContext().getSourceManager();
  const FileID file = file_of(*function);
  return is_within(function, {"galpi"}) && file != sources.getMainFileID() &&
         StringRef(path_of(file, sources)).contains("/include/galpi/");
}

// A header counts even if it defines no function.
bool selects_any_header(const HeaderFilter& filter, const SourceManager& sources) {
  return filter.is_given() &&
         std::any_of(sources.fileinfo_begin(), sources.fileinfo_end(), [&](const auto& entry) {
           const FileID file = sources.translateFile(entry.first);
           return file.isValid() && file != sources.getMainFileID() &&
                  filter.selects(sources, file);
         });
}

// The outermost function, since a lambda has no name.
std::string function_at(SourceLocation where, ArrayRef<Function> functions,
                        const SourceManager& sources) {
  for (const Function function : functions) {
    const SourceLocation begin = sources.getFileLoc(body_begin(*function));
    const SourceLocation end = sources.getFileLoc(function->getEndLoc());
    if (end.isValid() && sources.isPointWithin(where, begin, end)) return plain_name_of(function);
  }
  return "";
}

// Moves the finding out of macros, and drops a fix that would have to edit one.
void anchor_in_file(Finding& finding, const SourceManager& sources) {
  finding.where = sources.getFileLoc(finding.where);
  const auto is_elsewhere = [&](const FixItHint& edit) {
    return sources.getFileID(edit.RemoveRange.getBegin()) != sources.getFileID(finding.where) ||
           edit.RemoveRange.getEnd().isMacroID();
  };
  if (llvm::any_of(finding.fix, is_elsewhere)) finding.fix.clear();
}

void print_finding(const Finding& finding, CompilerInstance& compiler) {
  DiagnosticsEngine& engine = compiler.getDiagnostics();
  const unsigned warning = engine.getCustomDiagID(DiagnosticsEngine::Warning, "%0 [%1]");
  const unsigned note = engine.getCustomDiagID(DiagnosticsEngine::Note, "%0");
  engine.Report(finding.where, warning) << finding.message << rule_name(finding.rule);
  engine.Report(finding.where, note) << finding.remedy << finding.fix;
  if (finding.related.isValid()) {
    engine.Report(compiler.getSourceManager().getFileLoc(finding.related), note)
        << finding.related_message;
  }
}

}  // namespace

const std::optional<Configuration>& Checker::configuration_for(const std::string& source) {
  const std::string path = options_.configuration_file.empty() ? find_configuration(source)
                                                               : options_.configuration_file;
  const auto [entry, is_new] = configurations_.try_emplace(path);
  if (!is_new) return entry->second;
  if (auto read = path.empty() ? Configuration() : read_configuration(path)) {
    entry->second = std::move(*read);
  } else {
    fail(llvm::toString(read.takeError()));
  }
  return entry->second;
}

Status Checker::check(CompilerInstance& compiler, const BuildCompiler& build_compiler) {
  ASTContext& context = compiler.getASTContext();
  const SourceManager& sources = context.getSourceManager();
  const std::string source = path_of(sources.getMainFileID(), sources);
  const std::optional<Configuration>& configuration = configuration_for(source);
  if (!configuration) return Status::failed;

  std::vector<Function> compiled = find_functions(context, options_.header_filter);
  std::erase_if(compiled, is_in_galpis_header);
  Unit unit{.configuration = *configuration, .compiled = compiled, .functions = compiled};
  for (const Coroutine& coroutine : find_coroutines(context, options_.header_filter)) {
    if (coroutine.instances.empty() && !is_in_galpis_header(coroutine.written))
      unit.functions.push_back(coroutine.written);
  }
  has_selected_header_ =
      has_selected_header_ || selects_any_header(options_.header_filter, sources);
  checked_files_.insert(source);
  for (const Function function : unit.functions) {
    checked_files_.insert(path_of(file_of(*function), sources));
  }
  apply_rules(unit, compiler.getSema());

  for (Finding& finding : unit.findings) anchor_in_file(finding, sources);
  std::ranges::sort(unit.findings, {}, [](const Finding& finding) {
    return std::tuple(finding.where, finding.rule, StringRef(finding.message), finding.fix.empty());
  });
  Suppressions suppressions(context);
  for (const Finding& finding : unit.findings) {
    if (llvm::is_contained(options_.disabled, finding.rule) ||
        llvm::is_contained(configuration->disable, finding.rule) ||
        !concerns(finding.rule, build_compiler) ||
        suppressions.covers(finding.where, finding.rule)) {
      continue;
    }
    Report report =
        make_report(finding, function_at(finding.where, unit.functions, sources), context);
    // Once for all the instances of a template, and for all the sources that include a header.
    if (!seen_.emplace(report.place, report.rule, report.message).second) continue;
    if (options_.known && options_.known->take(report)) continue;
    if (options_.prints) print_finding(finding, compiler);
    reports_.push_back(std::move(report));
  }
  return Status::ok;
}

}  // namespace galpi::tool::check

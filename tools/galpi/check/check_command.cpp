#include "check/check_command.hpp"

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Regex.h>

#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "check/catch_cleanup.hpp"
#include "check/gcc_faults.hpp"
#include "check/held_locks.hpp"
#include "check/rules.hpp"
#include "driver/coroutines.hpp"
#include "driver/frontend.hpp"

namespace galpi::tool {
namespace check {
namespace {

const char* rule_name(Rule rule) { return rule_texts.at(static_cast<std::size_t>(rule)).name; }

Findings find_faults(ASTContext& context, const HeaderFilter& filter) {
  std::vector<const FunctionDecl*> functions = find_functions(context, filter);
  for (const Coroutine& coroutine : find_coroutines(context, filter)) {
    if (coroutine.instances.empty()) functions.push_back(coroutine.written);
  }
  Outlines outlines;
  Findings findings;
  check_lifetimes(functions, outlines, findings);
  check_blocking_calls(functions, outlines, findings);
  for (const FunctionDecl* function : functions) {
    if (!is_coroutine(function)) continue;
    const Outline& coroutine = outlines.of(function);
    HeldLocks(coroutine, findings).check();
    check_catch_cleanup(coroutine, findings);
    GccFaults(coroutine, findings).check();
  }
  return findings;
}

/// A line and the name of the rule that is ignored there, which is empty for all.
using Suppressions = std::set<std::pair<unsigned, std::string>>;

Suppressions find_suppressions(const SourceManager& sources, const LangOptions& language) {
  const llvm::Regex directive(R"(galpi-check: *ignore *(\(([^)]*)\))?)");
  const FileID file = sources.getMainFileID();
  Lexer lexer(file, sources.getBufferOrFake(file), sources, language);
  lexer.SetCommentRetentionState(true);
  Suppressions suppressions;
  SmallVector<StringRef> waiting;  // From comments on lines of their own, for the next code.
  unsigned code_line = 0;
  Token token;
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    const unsigned line = sources.getSpellingLineNumber(token.getLocation());
    SmallVector<StringRef> groups;
    if (token.isNot(tok::comment)) {
      code_line = line;
    } else if (directive.match({sources.getCharacterData(token.getLocation()), token.getLength()},
                               &groups)) {
      groups[2].split(waiting, ',');
    }
    if (code_line != line) continue;
    for (const StringRef rule : waiting) suppressions.emplace(line, rule.trim());
    waiting.clear();
  }
  return suppressions;
}

Status report(const Findings& findings, ArrayRef<Rule> disabled, CompilerInstance& compiler) {
  const SourceManager& sources = compiler.getSourceManager();
  const Suppressions suppressions = find_suppressions(sources, compiler.getLangOpts());
  // In source order, and once for all the instantiations of a template.
  std::map<std::tuple<SourceLocation, Rule, std::string>, const Finding*> ordered;
  for (const Finding& finding : findings) {
    const SourceLocation where = sources.getFileLoc(finding.where);
    const unsigned line = sources.getSpellingLineNumber(where);
    if (!llvm::is_contained(disabled, finding.rule) && !suppressions.contains({line, ""}) &&
        !suppressions.contains({line, rule_name(finding.rule)})) {
      ordered.try_emplace({where, finding.rule, finding.message}, &finding);
    }
  }
  DiagnosticsEngine& engine = compiler.getDiagnostics();
  const unsigned warning = engine.getCustomDiagID(DiagnosticsEngine::Warning, "%0 [%1]");
  const unsigned note = engine.getCustomDiagID(DiagnosticsEngine::Note, "%0");
  for (const auto& [key, finding] : ordered) {
    const SourceLocation where = std::get<SourceLocation>(key);
    engine.Report(where, warning) << finding->message << rule_name(finding->rule);
    engine.Report(where, note) << finding->remedy;
    if (finding->related.isValid()) {
      engine.Report(sources.getFileLoc(finding->related), note) << finding->related_message;
    }
  }
  return ordered.empty() ? Status::ok : Status::findings;
}

}  // namespace
}  // namespace check

CheckCommand::CheckCommand()
    : Command("check", "Find dangling references, blocked threads and what GCC miscompiles"),
      disabled_("disable", llvm::cl::desc("The rules not to apply, separated by commas"),
                llvm::cl::CommaSeparated, llvm::cl::sub(subcommand()), llvm::cl::cat(category())) {
  for (const auto& [index, text] : llvm::enumerate(check::rule_texts)) {
    disabled_.getParser().addLiteralOption(text.name, static_cast<int>(index), text.summary);
  }
}

Status CheckCommand::run(const Inputs& inputs) {
  const std::vector<check::Rule> disabled(disabled_.begin(), disabled_.end());
  return analyse_files(inputs, [&](clang::CompilerInstance& compiler, const BuildCompiler&) {
    return check::report(check::find_faults(compiler.getASTContext(), inputs.header_filter),
                         disabled, compiler);
  });
}

}  // namespace galpi::tool

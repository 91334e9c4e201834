#include "explain/explain_command.hpp"

#include <clang/Analysis/CFG.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/Support/JSON.h>

#include <set>

#include "driver/frontend.hpp"
#include "explain/explanation.hpp"
#include "lower/lowered_file.hpp"
#include "lower/survey.hpp"

namespace galpi::tool {
namespace {

namespace cl = llvm::cl;

std::string as_utf8(const std::string& text) {
  return llvm::json::isUTF8(text) ? text : llvm::json::fixUTF8(text);
}

std::string on_one_line(const Tokens& tokens, Span span) {
  std::string text;
  llvm::StringRef rest = tokens.text(span);
  for (; !rest.empty(); rest = rest.split('\n').second) {
    text += (text.empty() ? "" : " ") + rest.split('\n').first.trim().str();
  }
  return as_utf8(text);
}

// For each label, the labels that control can reach from it without passing another.
std::vector<std::set<unsigned>> transitions(const clang::FunctionDecl& function,
                                            const Machine& machine) {
  const auto last = static_cast<unsigned>(machine.labels.size() - 1);
  std::vector<std::set<unsigned>> next(machine.labels.size());
  llvm::DenseMap<const clang::Stmt*, unsigned> label_of;
  for (unsigned i = 1; i < last; ++i) label_of[machine.labels[i].suspension] = i;
  clang::CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  const auto graph = clang::CFG::buildCFG(&function, const_cast<clang::Stmt*>(user_body(function)),
                                          &function.getASTContext(), options);
  if (!graph) return next;

  std::set<std::pair<const clang::CFGBlock*, unsigned>> seen;
  std::vector<std::pair<const clang::CFGBlock*, unsigned>> pending{{&graph->getEntry(), 0}};
  while (!pending.empty()) {
    auto [block, from] = pending.back();
    pending.pop_back();
    if (block == nullptr || !seen.emplace(block, from).second) continue;
    if (block == &graph->getExit()) next[from].insert(last);
    for (const clang::CFGElement& element : *block) {
      const auto statement = element.getAs<clang::CFGStmt>();
      const unsigned label = statement ? label_of.lookup(statement->getStmt()) : 0;
      if (label == 0) continue;
      next[from].insert(label);
      from = label;
      // Whatever is awaited in a try block may throw to its handlers.
      for (const clang::CFGBlock* handlers : graph->try_blocks()) {
        const auto* attempt = llvm::dyn_cast<clang::CXXTryStmt>(handlers->getTerminatorStmt());
        const clang::SourceManager& sources = function.getASTContext().getSourceManager();
        if (attempt != nullptr &&
            sources.isPointWithin(statement->getStmt()->getBeginLoc(), attempt->getBeginLoc(),
                                  attempt->getEndLoc())) {
          for (const clang::CFGBlock* handler : handlers->succs()) {
            if (handler != &graph->getExit()) pending.emplace_back(handler, label);
          }
        }
      }
    }
    for (const clang::CFGBlock* successor : block->succs()) pending.emplace_back(successor, from);
  }
  return next;
}

Explanation heading(const clang::FunctionDecl& function, const clang::FunctionDecl& written) {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  const clang::PresumedLoc place = sources.getPresumedLoc(written.getLocation());
  return {.name = as_utf8(display_name(function)),
          .file = as_utf8(place.getFilename()),
          .line = place.getLine()};
}

void describe(const Tokens& tokens, const clang::FunctionDecl& function, const Machine& machine,
              Explanation& result) {
  clang::PrintingPolicy policy(function.getASTContext().getLangOpts());
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  const auto items = [&](const std::vector<Saved>& all) {
    std::vector<Explanation::Item> described;
    described.reserve(all.size());
    for (const Saved& saved : all)
      described.push_back({saved.name, as_utf8(saved.type.getAsString(policy)), saved.size});
    return described;
  };
  result.frame_size = machine.frame_size;
  result.always_saved = items(machine.always_saved);
  const auto next = transitions(function, machine);
  for (const auto& [number, label] : llvm::enumerate(machine.labels)) {
    std::string awaits = number == 0 ? "initial_suspend()" : "final_suspend()";
    if (number > 0 && number + 1 < machine.labels.size()) {
      awaits = on_one_line(tokens, span_of(tokens, label.suspension->getSourceRange()));
    }
    result.labels.push_back(
        {.line = label.line,
         .awaits = awaits,
         .awaiter = as_utf8(label.suspension->getCommonExpr()->getType().getAsString(policy)),
         .saved = items(label.saved),
         .next = {next[number].begin(), next[number].end()}});
  }
}

}  // namespace

ExplainCommand::ExplainCommand()
    : Command("explain", "Show each coroutine's labels, what they save, and its frame"),
      format_("format", cl::desc("The form of the output"), cl::init(Format::text),
              cl::values(clEnumValN(Format::text, "text", "for people"),
                         clEnumValN(Format::json, "json", "for programs"),
                         clEnumValN(Format::dot, "dot", "a state diagram for Graphviz")),
              cl::sub(subcommand()), cl::cat(category())) {}

Status ExplainCommand::run(const Inputs& inputs) {
  std::vector<Explanation> all;
  TokenRecorder recorder(inputs.header_filter);
  const Status status = analyse_files(
      inputs,
      [&](clang::CompilerInstance& compiler, const BuildCompiler&) {
        for (const LoweredFile& file : lower_files(compiler.getASTContext(), recorder, {})) {
          for (const Outcome& outcome : file.outcomes()) {
            const clang::FunctionDecl& written = *outcome.coroutine.written;
            if (outcome.refusal)
              all.emplace_back(heading(written, written)).refusal = as_utf8(outcome.refusal->text);
            for (const auto& [machine, function] :
                 llvm::zip(outcome.machines, outcome.coroutine.instances)) {
              describe(file.tokens(), *function, machine,
                       all.emplace_back(heading(*function, written)));
            }
          }
        }
        return Status::ok;
      },
      [&](clang::CompilerInstance& compiler) { recorder.watch(compiler.getPreprocessor()); });
  if (status != Status::ok) return status;
  if (format_ == Format::text) print_text(all, llvm::outs());
  if (format_ == Format::json) print_json(all, llvm::outs());
  if (format_ == Format::dot) print_dot(all, llvm::outs());
  return Status::ok;
}

}  // namespace galpi::tool

#include "explain/describe.hpp"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/TypeOrdering.h>
#include <clang/Basic/FileManager.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

#include "driver/files.hpp"
#include "driver/types.hpp"
#include "explain/transitions.hpp"
#include "lower/survey.hpp"

namespace galpi::tool {
namespace {

std::string on_one_line(const Tokens& tokens, Span span) {
  std::string text;
  llvm::StringRef rest = tokens.text(span);
  for (; !rest.empty(); rest = rest.split('\n').second) {
    text += (text.empty() ? "" : " ") + rest.split('\n').first.trim().str();
  }
  return as_utf8(text);
}

std::string title_of(const clang::FunctionDecl& function) {
  std::string name = display_name(function);
  if (!clang::isLambdaCallOperator(&function)) return name;
  for (const clang::DeclContext* scope = function.getParent(); scope != nullptr;
       scope = scope->getParent()) {
    const auto* outer = llvm::dyn_cast<clang::FunctionDecl>(scope);
    if (outer != nullptr && !clang::isLambdaCallOperator(outer))
      return name + " in " + display_name(*outer);
  }
  return name;
}

Explanation heading(const clang::FunctionDecl& function, const clang::FunctionDecl& written) {
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  const clang::PresumedLoc place = sources.getPresumedLoc(written.getLocation());
  const std::string position =
      ":" + std::to_string(place.getLine()) + ":" + std::to_string(place.getColumn());
  const auto file = sources.getFileEntryRefForID(file_of(written));
  std::string qualified_name;
  llvm::raw_string_ostream out(qualified_name);
  function.printQualifiedName(out, printing_policy(function.getASTContext()));
  return {
      .name = as_utf8(display_name(function)),
      .qualified_name = clang::isLambdaCallOperator(&function) ? "lambda" : as_utf8(qualified_name),
      .title = as_utf8(title_of(function)),
      .file = as_utf8(place.getFilename()),
      .line = place.getLine(),
      .column = place.getColumn(),
      .identity = sources.getFileManager().getCanonicalName(*file).str() + position,
      .places = {place.getFilename() + position}};
}

// A type as it was written. Nobody wrote those of the promise and the awaiters, and the aliases
// that they come by mean nothing outside their library, so those are spelled out.
class TypeSpeller {
 public:
  TypeSpeller(const clang::FunctionDecl& function, const Machine& machine)
      : policy_(printing_policy(function.getASTContext())) {
    const auto* body = llvm::cast<clang::CoroutineBodyStmt>(function.getBody());
    unwritten_.insert(body->getPromiseDecl()->getType().getCanonicalType());
    for (const Label& label : machine.labels)
      unwritten_.insert(label.suspension->getCommonExpr()->getType().getCanonicalType());
  }

  std::string operator()(clang::QualType type) const {
    const clang::QualType canonical = type.getCanonicalType();
    return as_utf8((unwritten_.contains(canonical) ? canonical : type).getAsString(policy_));
  }

 private:
  clang::PrintingPolicy policy_;
  llvm::DenseSet<clang::QualType> unwritten_;
};

std::vector<Explanation::Item> describe_items(const std::vector<Saved>& all,
                                              const TypeSpeller& spell) {
  std::vector<Explanation::Item> items;
  for (const Saved& saved : all) {
    Explanation::Item& item = items.emplace_back(
        Explanation::Item{as_utf8(saved.name), spell(saved.type), saved.size, saved.offset});
    const auto* type = saved.type.getNonReferenceType()->getAs<clang::EnumType>();
    if (type == nullptr) continue;
    for (const clang::EnumConstantDecl* each : type->getDecl()->enumerators())
      item.enumerators.emplace(llvm::toString(each->getInitVal(), 10), each->getNameAsString());
  }
  return items;
}

void describe_machine(const Tokens& tokens, const clang::FunctionDecl& function,
                      const Machine& machine, Explanation& result) {
  const TypeSpeller spell(function, machine);
  result.frame_size = machine.frame_size;
  result.always_saved = describe_items(machine.always_saved, spell);
  result.bookkeeping = describe_items(machine.bookkeeping, spell);
  const auto next = transitions(function, machine);
  for (const auto& [number, label] : llvm::enumerate(machine.labels)) {
    std::string awaits = number == 0 ? "initial_suspend()" : "final_suspend()";
    if (label.source) awaits = on_one_line(tokens, *label.source);
    result.labels.push_back({.line = label.line,
                             .awaits = awaits,
                             .awaiter = spell(label.suspension->getCommonExpr()->getType()),
                             .saved = describe_items(label.saved, spell),
                             .next = {next[number].begin(), next[number].end()}});
  }
  result.outline = outline(machine);
  for (OutlineLine& line : result.outline) {
    line.text = as_utf8(line.text);
    line.member = as_utf8(line.member);
  }
}

}  // namespace

std::vector<Explanation> describe(const LoweredFile& file) {
  std::vector<Explanation> all;
  for (const Outcome& outcome : file.outcomes()) {
    const clang::FunctionDecl& written = *outcome.coroutine.written;
    if (outcome.refusal) {
      Explanation& refused = all.emplace_back(heading(written, written));
      refused.refusal = as_utf8(outcome.refusal->text);
      refused.is_unused = outcome.coroutine.instances.empty();
      refused.source = excerpt(written, written, nullptr);
    }
    for (const auto& [machine, function] :
         llvm::zip(outcome.machines, outcome.coroutine.instances)) {
      Explanation& lowered = all.emplace_back(heading(*function, written));
      describe_machine(file.tokens(), *function, machine, lowered);
      lowered.source = excerpt(*function, written, &machine);
    }
  }
  return all;
}

}  // namespace galpi::tool

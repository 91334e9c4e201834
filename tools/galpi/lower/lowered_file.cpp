#include "lower/lowered_file.hpp"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>

#include "driver/types.hpp"
#include "lower/builder.hpp"
#include "lower/directives.hpp"
#include "lower/formatting.hpp"
#include "lower/machine_printer.hpp"
#include "lower/splice.hpp"
#include "lower/survey.hpp"
#include "lower/variants.hpp"

namespace galpi::tool {
namespace {

bool is_header(llvm::StringRef path) {
  const std::string extension = llvm::sys::path::extension(path).lower();
  return extension.starts_with(".h") || extension == ".ipp" || extension == ".inl" ||
         extension == ".tpp";
}

// GCC cannot parse a pragma in a default argument or a default member initialiser.
bool takes_pragmas(const clang::FunctionDecl& function) {
  for (const clang::DeclContext* scope = &function; scope != nullptr; scope = scope->getParent()) {
    const auto* closure = llvm::dyn_cast<clang::CXXRecordDecl>(scope);
    if (closure != nullptr && closure->isLambda() &&
        (scope->getParent()->isRecord() ||
         llvm::isa_and_nonnull<clang::ParmVarDecl>(closure->getLambdaContextDecl()))) {
      return false;
    }
  }
  return true;
}

}  // namespace

LoweredFile::LoweredFile(clang::ASTContext& context, const Tokens& tokens,
                         std::vector<Coroutine> coroutines, PrintOptions options,
                         CoroutineCheck check)
    : context_(&context), tokens_(&tokens), options_(options) {
  for (Coroutine& coroutine : coroutines) {
    outcomes_.push_back({.coroutine = std::move(coroutine), .machines = {}, .refusal = {}});
  }
  // A coroutine begins after any that it is inside.
  for (Outcome& outcome : llvm::reverse(outcomes_)) {
    try {
      if (check) check(outcome.coroutine);
      lower(outcome);
    } catch (const Refusal& refusal) {
      outcome.machines.clear();
      outcome.refusal = refusal;
      if (refusal.place.isInvalid())
        outcome.refusal->place = outcome.coroutine.written->getLocation();
      const clang::Stmt* body = user_body(*outcome.coroutine.written);
      const auto first = tokens.find(body->getBeginLoc());
      const auto last = tokens.find(body->getEndLoc());
      if (first && last) finished_[*first] = {{*first, *last}, as_written({*first, *last})};
    }
  }
}

void LoweredFile::lower(Outcome& outcome) {
  const Coroutine& coroutine = outcome.coroutine;
  const clang::FunctionDecl& written = *coroutine.written;
  if (written.isDependentContext() && is_header(path()) &&
      tokens().file() == context_->getSourceManager().getMainFileID()) {
    refuse(written.getLocation(),
           "it is a template in a header, so its instantiations are unknown");
  }
  if (coroutine.instances.empty()) {
    refuse(written.getLocation(), "it is a template that this file never instantiates");
  }
  std::set<Support> support;
  if (options_.watched) support.insert(Support::watch);
  std::vector<std::string> texts;
  for (const clang::FunctionDecl* instance : coroutine.instances) {
    outcome.machines.push_back(build_machine(*tokens_, finished_, written, *instance));
    texts.push_back(print_machine(outcome.machines.back(), options_));
    support.insert(outcome.machines.back().support.begin(), outcome.machines.back().support.end());
  }
  const std::string statements = merge_variants(coroutine, texts, support);
  const Span body = span_of(*tokens_, user_body(written)->getSourceRange());
  std::string text = takes_pragmas(written)
                         ? "{\nGALPI_LOWERED_BEGIN\n" + statements + "GALPI_LOWERED_END\n"
                         : "{\n" + statements;
  // The call returns on its first line, so a breakpoint on the last stops only when the body ends.
  const auto line_of = [&](unsigned token) {
    return options_.line_directives ? "#line " + std::to_string(tokens_->line(token)) + "\n" : "";
  };
  text += line_of(body.first) + "}" + (options_.line_directives ? "\n" : "") + line_of(body.last);
  finished_[body.first] = {body, text};
  lowered_bodies_.insert(body.first);
  for (const Edit& edit : outcome.machines.front().signature_edits)
    finished_[edit.span.first] = edit;
  support_.merge(support);
}

std::vector<Edit> LoweredFile::edits_within(Span span) const {
  std::vector<Edit> edits;
  for (auto edit = finished_.lower_bound(span.first);
       edit != finished_.end() && edit->first <= span.last;
       edit = finished_.upper_bound(edit->second.span.last)) {
    edits.push_back(edit->second);
  }
  return edits;
}

std::string LoweredFile::as_written(Span span) const {
  const Tokens& tokens = *tokens_;
  return splice_text(
      tokens, span, edits_within(span),
      [&](unsigned token) { return tokens.gap_before(token).str(); }, Purpose::moved);
}

std::string LoweredFile::path() const {
  const clang::SourceManager& sources = context_->getSourceManager();
  return sources.getFileEntryRefForID(tokens().file())->getName().str();
}

std::string LoweredFile::text(const Replacements& replacements) const {
  const Tokens& tokens = *tokens_;
  const llvm::StringRef source = tokens.source();
  if (lowered_bodies_.empty()) return replaced(source, source, replacements);
  const llvm::StringRef ending = source.detectEOL();
  // A refused coroutine stays as it is, but may have lowered ones inside it.
  std::vector<Edit> edits;
  std::map<unsigned, Span> rewritten;  // With the macro calls at their ends, by the token after.
  for (const auto& [first, edit] : finished_) {
    const bool is_body = lowered_bodies_.contains(first);
    if ((!edits.empty() && first <= edits.back().span.last) ||
        (!is_body && edit.span.last != first))
      continue;
    edits.push_back(edit);
    const unsigned last = tokens.macro_call(edit.span.last).value_or(edit.span).last;
    rewritten.try_emplace(last + 1, Span{first, last});
    if (!is_body) continue;
    const std::string formatted = format_body(tokens, edit, options_.line_directives);
    edits.back().text = with_line_endings(
        with_other_arms(tokens, edit.span, formatted, replacements, options_.line_directives),
        ending);
  }
  const auto gap = [&](unsigned token) {
    std::string text = replaced(source, tokens.gap_before(token), replacements);
    const auto before = rewritten.find(token);
    if (before == rewritten.end()) return text;
    std::string added = use_up_counters(tokens, before->second);
    // An expanded macro call has fewer lines than it had.
    if (options_.line_directives && (!added.empty() || tokens.macro_call(token - 1))) {
      const auto breaks = tokens.text({token - 1, token - 1}).count('\n');
      added += "#line " + std::to_string(tokens.line(token - 1) + breaks) + "\n";
    }
    return added.empty() ? text : with_line_endings("\n" + added, ending) + text;
  };
  return gap(0) + splice_text(tokens, {0, tokens.size() - 1}, edits, gap, Purpose::in_place) +
         gap(tokens.size());
}

std::deque<LoweredFile> lower_files(clang::ASTContext& context, TokenRecorder& recorder,
                                    PrintOptions options, CoroutineCheck check) {
  llvm::MapVector<clang::FileID, std::vector<Coroutine>> by_file;
  for (Coroutine& coroutine : find_coroutines(context, recorder.filter())) {
    by_file[file_of(*coroutine.written)].push_back(std::move(coroutine));
  }
  const clang::FileID main_file = context.getSourceManager().getMainFileID();
  std::deque<LoweredFile> files;
  for (auto& [file, coroutines] : by_file) {
    if (file != main_file)
      files.emplace_back(context, recorder.tokens_of(file), std::move(coroutines), options, check);
  }
  files.emplace_back(context, recorder.tokens_of(main_file), by_file.lookup(main_file), options,
                     check);
  return files;
}

std::string display_name(const clang::FunctionDecl& function) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method != nullptr && method->getParent()->isLambda()) return "lambda";
  std::string name;
  llvm::raw_string_ostream out(name);
  function.getNameForDiagnostic(out, printing_policy(function.getASTContext()), /*Qualified=*/true);
  return name;
}

}  // namespace galpi::tool

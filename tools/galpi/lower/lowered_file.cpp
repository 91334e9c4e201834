#include "lower/lowered_file.hpp"

#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <array>

#include "lower/builder.hpp"
#include "lower/directives.hpp"
#include "lower/formatting.hpp"
#include "lower/machine_printer.hpp"
#include "lower/splice.hpp"
#include "lower/survey.hpp"
#include "lower/variants.hpp"

namespace galpi::tool {
namespace {

// In the order of Support.
constexpr std::array support_code = {
#include "support_code.inc"
};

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

// After the file's opening directives, which may configure the standard library, and outside #if.
std::size_t place_for_support(llvm::StringRef opening) {
  std::size_t place = opening.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  int depth = 0;
  bool in_comment = false;
  bool in_directive = false;
  for (std::size_t begin = place, end = 0;
       (end = opening.find('\n', begin)) != llvm::StringRef::npos; begin = end + 1) {
    llvm::StringRef line = opening.slice(begin, end).trim();
    if (!in_comment && !in_directive && line.consume_front("#")) {
      in_directive = true;
      depth += line.ltrim().starts_with("if") ? 1 : line.ltrim().starts_with("endif") ? -1 : 0;
    }
    while (!line.empty()) {
      if (!in_comment && line.starts_with("//")) break;
      if (line.consume_front(in_comment ? "*/" : "/*")) {
        in_comment = !in_comment;
      } else {
        line = line.drop_front();
      }
    }
    if (in_directive && !in_comment && !opening.slice(begin, end).rtrim().ends_with("\\")) {
      in_directive = false;
      if (depth == 0) place = end + 1;
    }
  }
  return place;
}

std::string with_line_endings(llvm::StringRef text, llvm::StringRef ending) {
  std::string result;
  for (;;) {
    auto [line, rest] = text.split('\n');
    if (line.size() == text.size()) return result + line.str();
    line.consume_back("\r");
    result += line;
    result += ending;
    text = rest;
  }
}

}  // namespace

LoweredFile::LoweredFile(clang::ASTContext& context, const Tokens& tokens,
                         std::vector<Coroutine> coroutines, PrintOptions options)
    : context_(&context), tokens_(&tokens), options_(options) {
  for (Coroutine& coroutine : coroutines) {
    outcomes_.push_back({.coroutine = std::move(coroutine), .machines = {}, .refusal = {}});
  }
  // A coroutine begins after any that it is inside.
  for (Outcome& outcome : llvm::reverse(outcomes_)) {
    try {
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
      [&](unsigned token) { return tokens.gap_before(token).str(); }, Counters::expanded);
}

std::string LoweredFile::path() const {
  const clang::SourceManager& sources = context_->getSourceManager();
  return sources.getFileEntryRefForID(tokens().file())->getName().str();
}

std::string LoweredFile::text() const {
  const Tokens& tokens = *tokens_;
  const llvm::StringRef source = tokens.source();
  const llvm::StringRef ending = source.detectEOL();
  const llvm::StringRef opening = tokens.gap_before(0);
  const std::size_t start = source.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  const auto at_line = [&](std::size_t line) {
    return options_.line_directives ? line_directive(static_cast<unsigned>(line), path()) : "";
  };
  std::string text = source.take_front(start).str() + with_line_endings(at_line(1), ending);
  if (lowered_bodies_.empty()) return text + source.drop_front(start).str();

  const std::size_t place = place_for_support(opening);
  std::string support = place == start ? "" : "\n";
  if (options_.line_directives) support += "#line 1 \"<galpi lower>\"\n";
  for (const Support piece : support_)
    support += support_code.at(static_cast<std::size_t>(piece)) + std::string("\n");
  support += at_line(opening.take_front(place).count('\n') + 1);
  text += opening.slice(start, place).str() + with_line_endings(support, ending) +
          opening.drop_front(place).str();

  return text + edited_tokens(ending);
}

// From the first token to the end of the file.
std::string LoweredFile::edited_tokens(llvm::StringRef ending) const {
  const Tokens& tokens = *tokens_;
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
        with_other_arms(tokens, edit.span, formatted, options_.line_directives), ending);
  }
  const auto gap = [&](unsigned token) {
    std::string text = tokens.gap_before(token).str();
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
  return splice_text(tokens, {0, tokens.size() - 1}, edits, gap, Counters::kept) +
         gap(tokens.size());
}

std::deque<LoweredFile> lower_files(clang::ASTContext& context, TokenRecorder& recorder,
                                    PrintOptions options) {
  llvm::MapVector<clang::FileID, std::vector<Coroutine>> by_file;
  for (Coroutine& coroutine : find_coroutines(context, recorder.filter())) {
    by_file[file_of(*coroutine.written)].push_back(std::move(coroutine));
  }
  const clang::FileID main_file = context.getSourceManager().getMainFileID();
  std::deque<LoweredFile> files;
  for (auto& [file, coroutines] : by_file) {
    if (file != main_file)
      files.emplace_back(context, recorder.tokens_of(file), std::move(coroutines), options);
  }
  files.emplace_back(context, recorder.tokens_of(main_file), by_file.lookup(main_file), options);
  return files;
}

std::string display_name(const clang::FunctionDecl& function) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method != nullptr && method->getParent()->isLambda()) return "lambda";
  clang::PrintingPolicy policy(function.getASTContext().getLangOpts());
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  std::string name;
  llvm::raw_string_ostream out(name);
  function.getNameForDiagnostic(out, policy, /*Qualified=*/true);
  return name;
}

}  // namespace galpi::tool

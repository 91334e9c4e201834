#include "lower/printer.hpp"

#include <clang/Lex/Lexer.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "lower/operands.hpp"

namespace galpi::tool {
namespace {

namespace tok = clang::tok;

struct Directive {
  std::size_t begin = 0;
  std::size_t end = 0;
  llvm::StringRef name;
};

std::vector<Directive> directives_in(const std::string& text, const clang::LangOptions& language) {
  std::vector<Directive> found;
  const char* const start = text.c_str();
  clang::Lexer lexer({}, language, start, start, start + text.size());
  const auto position = [&] { return static_cast<std::size_t>(lexer.getBufferLocation() - start); };
  clang::Token token{};
  for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
    if (token.isNot(tok::hash) || !token.isAtStartOfLine()) continue;
    Directive directive{.begin = position() - 1, .name = {}};
    lexer.setParsingPreprocessorDirective(true);
    lexer.LexFromRawLexer(token);
    if (token.is(tok::raw_identifier)) directive.name = token.getRawIdentifier();
    while (!token.isOneOf(tok::eod, tok::eof)) lexer.LexFromRawLexer(token);
    directive.end = position();
    found.push_back(directive);
  }
  return found;
}

bool has_comment(llvm::StringRef gap) { return gap.contains("//") || gap.contains("/*"); }

// Whether a temporary in the capture would be missed if it died as soon as the closure is made.
bool has_lasting_temporary(const clang::Stmt* node, bool capture_owns) {
  if (llvm::isa<clang::CoroutineSuspendExpr>(node)) return false;  // Those are in the frame.
  const auto* temporary = llvm::dyn_cast<clang::MaterializeTemporaryExpr>(node);
  if (temporary != nullptr && temporary->getType().isDestructedType() != clang::QualType::DK_none &&
      !(capture_owns && is_unobservable(temporary->getType()))) {
    return true;
  }
  return llvm::any_of(evaluated_children(node), [&](const clang::Stmt* child) {
    return has_lasting_temporary(child, capture_owns);
  });
}

}  // namespace

Printer::Printer(Workspace& work) : work_(&work) {
  const std::string body = work.tokens.text(work.survey.body).str();
  const clang::SourceLocation place = work.tokens.location(work.survey.body.first);
  if (body.find(mark_open) != std::string::npos) refuse(place, "it holds a control character");
  int depth = 0;
  for (const Directive& directive : directives_in(body, work.context.getLangOpts())) {
    const llvm::StringRef name = directive.name;
    if (name.starts_with("if")) ++depth;
    if (depth == 0 && (name == "endif" || name.starts_with("el"))) depth = -1;
    if (depth < 0) break;
    if (name == "endif") --depth;
    if (name == "define" || name == "undef" || name == "include") {
      refuse(place, "its body holds #" + name.str());
    }
  }
  if (depth != 0) refuse(place, "an #if reaches across the edge of its body");
  for (const TemplateBinding& binding : template_bindings(work.written, work.function)) {
    if (binding.argument.getKind() == clang::TemplateArgument::Pack) {
      template_packs_[binding.name] = binding.argument;
    }
  }
}

std::string Printer::print(Span span, std::vector<Edit> replacements) {
  std::ranges::sort(replacements, {}, [](const Edit& edit) { return edit.span.first; });
  auto replacement = replacements.begin();
  std::vector<Piece> pieces;
  for (unsigned i = span.first; i <= span.last;) {
    std::optional<Piece> piece;
    if (replacement != replacements.end() && replacement->span.first == i) {
      piece = {std::move(*replacement++)};
    } else {
      piece = piece_at(i, span);
    }
    i = (piece ? piece->edit.span.last : i) + 1;
    if (piece) pieces.push_back(std::move(*piece));
  }
  if (replacement != replacements.end()) {
    refuse(work_->tokens.location(replacement->span.first),
           "this expression cannot be told apart from the one around it");
  }
  return splice(span, keep_macros(span, pieces));
}

std::string Printer::splice(Span span, llvm::ArrayRef<Edit> edits) {
  return work_->tokens.splice(span, edits, [&](unsigned token) {
    std::string text = gap(token);
    if (!llvm::StringRef(text).contains('\n') && !has_comment(text)) return text;
    if (work_->file.line_directives && llvm::StringRef(text).rtrim(" \t").ends_with("\n")) {
      text += work_->line_directive(token);
    }
    return in_prelude_ ? text : work_->choice(text, " ");
  });
}

// A macro call that only mentions variables by their own names can stay as it is.
std::vector<Edit> Printer::keep_macros(Span span, const std::vector<Piece>& pieces) {
  std::vector<Edit> edits;
  for (std::size_t i = 0; i < pieces.size();) {
    const auto call = work_->tokens.macro_call(pieces[i].edit.span.first);
    std::vector<Edit> inside;
    bool can_stay =
        call && span.contains(*call) && (edits.empty() || edits.back().span.last < call->first);
    do {
      can_stay = can_stay && pieces[i].is_optional;
      inside.push_back(pieces[i++].edit);
    } while (call && i < pieces.size() && call->contains(pieces[i].edit.span.first));
    if (!can_stay) {
      llvm::append_range(edits, inside);
      continue;
    }
    std::string running;
    for (const Edit& edit : inside) running += mark(Mark::use, *object_at(edit.span.first));
    running += work_->tokens.text(*call);
    edits.push_back({*call, work_->choice(running, splice(*call, inside))});
  }
  return edits;
}

std::optional<Printer::Piece> Printer::piece_at(unsigned token, Span within) {
  const Tokens& tokens = work_->tokens;
  if (const auto inner = work_->file.finished.find(token); inner != work_->file.finished.end()) {
    const Span span = inner->second.span;
    for (unsigned i = span.first; i <= span.last; ++i) {
      printed_gaps_.insert(i);
      if (object_at(i) && tokens.is(i - 2, tok::kw_decltype) && tokens.is(i + 1, tok::r_paren)) {
        refuse(tokens.location(i), "an inner coroutine applies decltype to one of its variables");
      }
      if (work_->renamed.contains(i)) {
        refuse(tokens.location(i), "an inner coroutine uses a local name that is declared twice");
      }
    }
    return Piece{inner->second};
  }
  const auto fixed = work_->survey.fixed_edits.find(token);
  if (fixed != work_->survey.fixed_edits.end() && within.contains(fixed->second.span)) {
    return Piece{fixed->second};
  }
  const auto lambda = work_->survey.lambdas.find(token);
  if (lambda != work_->survey.lambdas.end() && !in_lambda_ && !in_prelude_) {
    return Piece{{span_of(tokens, lambda->second->getSourceRange()),
                  print_lambda(*lambda->second, {}, false)}};
  }
  if (tokens.is(token, tok::kw_decltype)) return decltype_at(token);
  if (tokens.is_coroutine_keyword(token)) {
    refuse(tokens.location(token),
           "this " + tokens.spelling(token) +
               " is in the expansion of an empty pack, or in other code that is never compiled");
  }
  if (const auto name = work_->renamed.find(token); name != work_->renamed.end()) {
    return Piece{{{token, token}, name->second}};
  }
  if (auto element = pack_element_at(token)) return element;
  return variable_at(token);
}

std::optional<ObjectId> Printer::object_at(unsigned token) const {
  const auto use = work_->survey.variable_at.find(token);
  if (use == work_->survey.variable_at.end()) return std::nullopt;
  const auto object = work_->object_of.find(use->second);
  return object == work_->object_of.end() ? std::nullopt : std::optional(object->second);
}

std::optional<Printer::Piece> Printer::variable_at(unsigned token) {
  const auto id = object_at(token);
  const bool is_moved = work_->survey.moved_from.contains(token);
  if (!id && !is_moved) return std::nullopt;
  const std::string text = id ? mark(Mark::value, *id) : work_->tokens.spelling(token);
  if (is_moved) return Piece{{{token, token}, "std::move(" + text + ")"}};
  const Object& object = work_->objects[*id];
  if (in_prelude_ && object.kind == Object::Kind::static_local) {
    refuse(work_->tokens.location(token), "a local type or constant uses the static variable '" +
                                              object.name + "', whose initialiser is not constant");
  }
  const bool keeps_name =
      object.name == object.source_name &&
      !(object.kind == Object::Kind::variable && object.ast_type->isReferenceType());
  return Piece{{{token, token}, text}, in_lambda_ || keeps_name};
}

// In the resume function a variable's name is that of a reference, which decltype would notice.
std::optional<Printer::Piece> Printer::decltype_at(unsigned token) {
  const Tokens& tokens = work_->tokens;
  if (!tokens.is(token + 3, tok::r_paren)) return std::nullopt;
  unsigned name = token + 2;
  if (tokens.is(name, tok::kw_auto)) {
    const unsigned after = token + 5;  // decltype(auto) copy = name;
    const bool is_return = tokens.is(token + 4, tok::l_brace) && tokens.is(after, tok::kw_return);
    if (!is_return && !tokens.is(after, tok::equal) && !tokens.is(after, tok::l_paren) &&
        !tokens.is(after, tok::l_brace)) {
      return std::nullopt;
    }
    name = after + 1;
    if (!tokens.is(name + (is_return || tokens.is(after, tok::equal) ? 1 : 2), tok::semi)) {
      return std::nullopt;
    }
  }
  const auto id = object_at(name);
  if (!id) return std::nullopt;
  const Object& object = work_->objects[*id];
  if (!object.is_pack()) return Piece{{{token, token + 3}, work_->declared_type(*id)}};
  if (!pack_element) return std::nullopt;
  return Piece{{{token, token + 3},
                "galpi_lowered::At<" + std::to_string(*pack_element) + ", decltype(" + object.name +
                    ")...>"}};
}

std::optional<Printer::Piece> Printer::pack_element_at(unsigned token) {
  if (!pack_element) return std::nullopt;
  const Tokens& tokens = work_->tokens;
  if (tokens.is(token, tok::ellipsis) && !tokens.is(token - 1, tok::kw_sizeof)) {
    refuse(tokens.location(token), "a pack is expanded inside another expansion that suspends");
  }
  const std::string name = tokens.identifier(token).str();
  if (name.empty() || tokens.is_qualified(token) || tokens.is(token - 2, tok::ellipsis)) {
    return std::nullopt;
  }
  const std::string index = std::to_string(*pack_element);
  const auto id = object_at(token);
  const auto pack = template_packs_.find(name);
  std::string text;
  if (id && work_->objects[*id].is_pack()) {
    text = "galpi_lowered::at<" + index + ">(" + name + "...)";
  } else if (pack == template_packs_.end() || *pack_element >= pack->second.pack_size()) {
    return std::nullopt;
  } else if (const auto& element = pack->second.pack_elements()[*pack_element];
             element.getKind() == clang::TemplateArgument::Type) {
    text = "galpi_lowered::At<" + index + ", " + name + "...>";
  } else {
    text = "galpi_lowered::At<" + index + ", std::integral_constant<decltype(" + name + "), " +
           name + ">...>::value";
  }
  if (in_lambda_) refuse(tokens.location(token), "a lambda uses a pack whose expansion suspends");
  work_->result.support.insert(Support::packs);
  return Piece{{{token, token}, text}};
}

std::string Printer::print_hoisted(Span span) {
  const llvm::SaveAndRestore hoisting(in_prelude_, true);
  return work_->in_type(print(span));
}

std::string Printer::print_lambda(const clang::LambdaExpr& lambda, std::vector<Edit> replacements,
                                  bool is_held) {
  const Span span = span_of(work_->tokens, lambda.getSourceRange());
  Closure closure{.place = lambda.getBeginLoc(), .text = {}};
  for (const auto& [capture, initialiser] : llvm::zip(lambda.captures(), lambda.capture_inits())) {
    if (!capture.capturesVariable() || initialiser == nullptr) continue;
    const clang::ValueDecl* variable = capture.getCapturedVar();
    if (variable->isInitCapture() && !is_held &&
        has_lasting_temporary(initialiser, initialiser->getType().isDestructedType() != 0)) {
      closure.obstacle = "the initialiser of a capture makes a temporary that must outlive it";
    }
  }
  for (unsigned i = span.first; i <= span.last; ++i) {
    closure.uses_this = closure.uses_this || work_->survey.uses_this.contains(i);
    if (const auto id = object_at(i)) closure.inputs.push_back(*id);
    if (work_->survey.named_captures.contains(i) &&
        made_static.contains(work_->survey.variable_at.lookup(i))) {
      replacements.push_back({{i, i}, work_->numbered("unused") + " = " + print({i, i})});
    }
  }
  const llvm::SaveAndRestore inside(in_lambda_, true);
  closure.text = work_->in_closure(print(span, std::move(replacements)), closure.inputs);
  std::ranges::sort(closure.inputs);
  closure.inputs.erase(std::ranges::unique(closure.inputs).begin(), closure.inputs.end());
  work_->closures.push_back(std::move(closure));
  return mark(Mark::closure, static_cast<unsigned>(work_->closures.size() - 1));
}

std::string Printer::gap(unsigned token, bool keep_pragmas) {
  printed_gaps_.insert(token);
  std::string text = work_->tokens.gap_before(token).str();
  if (text.find('#') == std::string::npos) return text;
  // Only the active branch of an #if is lowered, so the others go.
  const auto directives = directives_in(text, work_->context.getLangOpts());
  const auto is_pragma = [](const Directive& directive) { return directive.name == "pragma"; };
  if (directives.empty() || (keep_pragmas && llvm::all_of(directives, is_pragma))) return text;
  return text.substr(0, directives.front().begin) + text.substr(directives.back().end);
}

std::string Printer::lost_comments(Span span) {
  std::string comments;
  for (unsigned i = span.first + 1; i <= span.last; ++i) {
    if (printed_gaps_.contains(i) || !has_comment(work_->tokens.gap_before(i))) continue;
    comments += "\n" + llvm::StringRef(gap(i, false)).trim().str();
  }
  return comments;
}

}  // namespace galpi::tool

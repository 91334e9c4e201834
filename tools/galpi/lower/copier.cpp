#include "lower/copier.hpp"

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "lower/directives.hpp"
#include "lower/operands.hpp"

namespace galpi::tool {
namespace {

namespace tok = clang::tok;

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

Copier::Copier(const Source& source, Names& names, const ObjectTable& objects, Prelude& prelude)
    : source_(&source), names_(&names), objects_(&objects), prelude_(&prelude) {
  for (const TemplateBinding& binding : template_bindings(source.written, source.function)) {
    if (binding.argument.getKind() == clang::TemplateArgument::Pack) {
      template_packs_[binding.name] = binding.argument;
    }
  }
}

Code Copier::copy(Span span, std::vector<CodeEdit> replacements) {
  std::ranges::sort(replacements, {}, [](const CodeEdit& edit) { return edit.span.first; });
  auto replacement = replacements.begin();
  std::vector<Change> changes;
  for (unsigned i = span.first; i <= span.last;) {
    std::optional<Change> change;
    if (replacement != replacements.end() && replacement->span.first == i) {
      change = {std::move(*replacement++)};
    } else {
      change = change_at(i, span);
    }
    i = (change ? change->edit.span.last : i) + 1;
    if (change) changes.push_back(std::move(*change));
  }
  if (replacement != replacements.end()) {
    refuse(source_->tokens.location(replacement->span.first),
           "this expression cannot be told apart from the one around it");
  }
  return apply(span, keep_macros(span, changes));
}

Code Copier::apply(Span span, llvm::ArrayRef<CodeEdit> edits) {
  const auto before = [&](unsigned token) {
    const std::string text = gap(token);
    Code code = text;
    if (!llvm::StringRef(text).contains('\n') && !has_comment(text)) return code;
    if (llvm::StringRef(text).rtrim(" \t").ends_with("\n")) {
      code += Code::of(piece::Line{source_->tokens.line(token)});
    }
    return in_prelude_ ? code : Code::choice(code, " ");
  };
  return splice(source_->tokens, span, edits, before, Purpose::moved);
}

// A macro call that only mentions variables by their own names can stay as it is.
std::vector<CodeEdit> Copier::keep_macros(Span span, const std::vector<Change>& changes) {
  std::vector<CodeEdit> edits;
  for (std::size_t i = 0; i < changes.size();) {
    const auto call = source_->tokens.macro_call(changes[i].edit.span.first);
    std::vector<CodeEdit> inside;
    bool can_stay = call && span.contains(*call) && source_->tokens.counters_in(*call).empty() &&
                    (edits.empty() || edits.back().span.last < call->first);
    do {
      can_stay = can_stay && changes[i].is_optional;
      inside.push_back(changes[i++].edit);
    } while (call && i < changes.size() && call->contains(changes[i].edit.span.first));
    if (!can_stay) {
      llvm::append_range(edits, inside);
      continue;
    }
    Code running;
    for (const CodeEdit& edit : inside)
      running += Code::of(piece::Mention{*object_at(edit.span.first)});
    running += source_->tokens.text(*call).str();
    edits.push_back({*call, Code::choice(running, apply(*call, inside))});
  }
  return edits;
}

std::optional<Copier::Change> Copier::inner_coroutine_at(unsigned token) {
  const Tokens& tokens = source_->tokens;
  const auto inner = source_->finished.find(token);
  if (inner == source_->finished.end()) return std::nullopt;
  const Span span = inner->second.span;
  for (unsigned i = span.first; i <= span.last; ++i) {
    copied_gaps_.insert(i);
    if (object_at(i) && tokens.is(i - 2, tok::kw_decltype) && tokens.is(i + 1, tok::r_paren)) {
      refuse(tokens.location(i), "an inner coroutine applies decltype to one of its variables");
    }
    if (renamed_.contains(i)) {
      refuse(tokens.location(i), "an inner coroutine uses a local name that is declared twice");
    }
  }
  return Change{{span, inner->second.text}};
}

std::optional<Copier::Change> Copier::change_at(unsigned token, Span within) {
  const Tokens& tokens = source_->tokens;
  if (auto inner = inner_coroutine_at(token)) return inner;
  const auto fixed = source_->survey.fixed_edits.find(token);
  if (fixed != source_->survey.fixed_edits.end() && within.contains(fixed->second.span)) {
    return Change{{fixed->second.span, fixed->second.text}};
  }
  const auto lambda = source_->survey.lambdas.find(token);
  if (lambda != source_->survey.lambdas.end() && !in_lambda_ && !in_prelude_) {
    return Change{{span_of(tokens, lambda->second->getSourceRange()),
                   copy_lambda(*lambda->second, {}, false)}};
  }
  if (tokens.is(token, tok::kw_decltype)) return decltype_at(token);
  if (tokens.is_coroutine_keyword(token)) {
    refuse(tokens.location(token),
           "this " + tokens.spelling(token) +
               " is in the expansion of an empty pack, or in other code that is never compiled");
  }
  if (const auto name = renamed_.find(token); name != renamed_.end()) {
    return Change{{{token, token}, name->second}};
  }
  if (auto element = pack_element_at(token)) return element;
  return variable_at(token);
}

std::optional<ObjectId> Copier::object_at(unsigned token) const {
  const auto use = source_->survey.variable_at.find(token);
  return use == source_->survey.variable_at.end() ? std::nullopt : objects_->find(use->second);
}

std::optional<Copier::Change> Copier::variable_at(unsigned token) {
  const auto id = object_at(token);
  const bool is_moved = source_->survey.moved_from.contains(token);
  if (!id && !is_moved) return std::nullopt;
  const Code text = id ? Code::value(*id) : source_->tokens.spelling(token);
  if (is_moved) return Change{{{token, token}, "std::move(" + text + ")"}};
  const Object& object = objects_->all()[*id];
  if (in_prelude_ && object.kind == Object::Kind::static_local) {
    refuse(source_->tokens.location(token), "a local type or constant uses the static variable '" +
                                                object.name +
                                                "', whose initialiser is not constant");
  }
  return Change{{{token, token}, text}, in_lambda_ || object.keeps_source_name()};
}

// In the resume function a variable's name is that of a reference, which decltype would notice.
std::optional<Copier::Change> Copier::decltype_at(unsigned token) {
  const Tokens& tokens = source_->tokens;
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
  const Object& object = objects_->all()[*id];
  if (!object.is_pack()) return Change{{{token, token + 3}, prelude_->declared_type(*id)}};
  if (!pack_element) return std::nullopt;
  return Change{{{token, token + 3},
                 "galpi_lowered::At<" + std::to_string(*pack_element) + ", decltype(" +
                     object.name + ")...>"}};
}

std::optional<Copier::Change> Copier::pack_element_at(unsigned token) {
  if (!pack_element) return std::nullopt;
  const Tokens& tokens = source_->tokens;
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
  if (id && objects_->all()[*id].is_pack()) {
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
  prelude_->require(Support::packs);
  return Change{{{token, token}, text}};
}

Code Copier::copy_hoisted(Span span) {
  const llvm::SaveAndRestore hoisting(in_prelude_, true);
  return prelude_->in_type(copy(span));
}

Code Copier::copy_lambda(const clang::LambdaExpr& lambda, std::vector<CodeEdit> replacements,
                         bool is_held) {
  const Span span = span_of(source_->tokens, lambda.getSourceRange());
  Closure closure{.place = lambda.getBeginLoc()};
  for (const auto& [capture, initialiser] : llvm::zip(lambda.captures(), lambda.capture_inits())) {
    if (!capture.capturesVariable() || initialiser == nullptr) continue;
    const clang::ValueDecl* variable = capture.getCapturedVar();
    if (variable->isInitCapture() && !is_held &&
        has_lasting_temporary(initialiser, initialiser->getType().isDestructedType() != 0)) {
      closure.obstacle = "the initialiser of a capture makes a temporary that must outlive it";
    }
  }
  for (unsigned i = span.first; i <= span.last; ++i) {
    closure.uses_this = closure.uses_this || source_->survey.uses_this.contains(i);
    if (const auto id = object_at(i)) closure.inputs.push_back(*id);
    if (source_->survey.named_captures.contains(i) &&
        made_static_.contains(source_->survey.variable_at.lookup(i))) {
      replacements.push_back({{i, i}, names_->numbered("unused") + " = " + copy({i, i})});
    }
  }
  const llvm::SaveAndRestore inside(in_lambda_, true);
  closure.code = in_closure(copy(span, std::move(replacements)), closure);
  std::ranges::sort(closure.inputs);
  closure.inputs.erase(std::ranges::unique(closure.inputs).begin(), closure.inputs.end());
  return prelude_->add_closure(std::move(closure));
}

Code Copier::in_closure(const Code& code, Closure& closure) {
  const auto input = [&](ObjectId id) {
    closure.inputs.push_back(id);
    return Code(objects_->all()[id].source_name);
  };
  const auto inner_lambda = [&](piece::Lambda lambda) {
    llvm::append_range(closure.inputs, prelude_->closure(lambda.closure).inputs);
    return prelude_->closure(lambda.closure).code;
  };
  Code result;
  for (const Code::Piece& part : code.pieces()) {
    result += std::visit(
        Overloaded{[&](piece::Value value) { return input(value.object); },
                   [&](piece::Mention mention) {
                     input(mention.object);
                     return Code();
                   },
                   [&](piece::Storage) -> Code {
                     refuse(closure.place, "a lambda's capture needs a temporary of its own");
                   },
                   [&](const piece::Choice& each) { return in_closure(*each.running, closure); },
                   inner_lambda, [](const auto& other) { return Code::of(other); }},
        part);
  }
  return result;
}

std::string Copier::gap(unsigned token, bool before_loop) {
  copied_gaps_.insert(token);
  return active_gap(source_->tokens, token, before_loop);
}

std::string Copier::lost_comments(Span span) {
  std::string comments;
  for (unsigned i = span.first + 1; i <= span.last; ++i) {
    if (copied_gaps_.contains(i) || !has_comment(source_->tokens.gap_before(i))) continue;
    comments += "\n" + llvm::StringRef(gap(i, true)).trim().str();
  }
  return comments;
}

}  // namespace galpi::tool

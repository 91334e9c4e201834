#include "lower/names.hpp"

#include <algorithm>

#include "lower/type_names.hpp"

namespace galpi::tool {

Names::Names(const Source& source) : source_(&source), locals_(source.survey.local_names) {
  const Tokens& tokens = source.tokens;
  const Span body = source.survey.body;
  const unsigned first = tokens.find(source.written.getBeginLoc()).value_or(body.first);
  for (unsigned i = std::min(first, body.first); i <= body.last; ++i) {
    if (tokens.is(i, clang::tok::identifier) && !tokens.is_qualified(i)) {
      identifiers_[tokens.identifier(i)].push_back(i);
    }
  }
  for (const TemplateBinding& binding : template_bindings(source.written, source.function)) {
    if (!binding.name.empty()) locals_.insert(binding.name);
  }
  own_ = {.frame_type = fresh("Frame"),
          .frame = fresh("frame"),
          .scratch = fresh("scratch"),
          .run = fresh("run"),
          .promise_type = fresh("Promise"),
          .resume = fresh("resume"),
          .machine = fresh("Machine"),
          .ramp = fresh("ramp"),
          .first = fresh("first"),
          .guard = fresh("unwind"),
          .turn = fresh("turn"),
          .self = fresh("self")};
}

std::string Names::fresh(const std::string& wanted) {
  std::string name = wanted;
  for (unsigned suffix = 2; identifiers_.contains(name) || locals_.contains(name) ||
                            source_->tokens.is_macro(name) || !given_.insert(name).second;
       ++suffix) {
    name = wanted + (wanted.ends_with('_') ? "" : "_") + std::to_string(suffix);
  }
  locals_.insert(name);
  return name;
}

std::string Names::numbered(const std::string& stem) {
  return fresh(stem + std::to_string(++counters_[stem]));
}

bool Names::is_local_to(llvm::StringRef name, Span scope) const {
  const Tokens& tokens = source_->tokens;
  const Survey& survey = source_->survey;
  const auto is_own_local = [&](clang::SourceLocation declared) {
    const auto token = tokens.find(declared);
    return token && survey.body.contains(*token);
  };
  for (const unsigned token : identifiers_.lookup(name)) {
    if (scope.contains(token) || !survey.body.contains(token)) continue;
    const auto use = survey.variable_at.find(token);
    const bool is_local = use != survey.variable_at.end()
                              ? is_own_local(use->second)
                              : survey.written_variables.contains(tokens.location(token));
    if (!is_local) return false;
  }
  return true;
}

bool Names::claim(llvm::StringRef name, Span scope) {
  return is_local_to(name, scope) && given_.insert(name).second;
}

}  // namespace galpi::tool

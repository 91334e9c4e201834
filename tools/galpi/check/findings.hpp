#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceLocation.h>

#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace galpi::tool::check {

enum class Rule {
  dangling,
  child_borrow,
  callback_borrow,
  stale_element,
  forgotten_await,
  held_lock,
  blocking_call,
  catch_cleanup,
  skipped_cleanup,
  swallowed_cancellation,
  gcc_conditional,
  gcc12_temporary,
  gcc12_condition,
  gcc12_list,
};

struct RuleText {
  const char* name;
  const char* summary;
};

/// In the order of Rule.
inline constexpr auto rule_texts = std::to_array<RuleText>({
    {"dangling", "something dies before the coroutine that uses it"},
    {"child-borrow", "a child borrows a local that its scope outlives"},
    {"callback-borrow", "a callback outlives the continuation or the local that it refers to"},
    {"stale-element", "a container can change while a coroutine refers into it"},
    {"forgotten-await", "a task or a wait is made and never awaited"},
    {"held-lock", "a thread lock is held across a suspension"},
    {"blocking-call", "a coroutine blocks its thread"},
    {"catch-cleanup", "cancellation skips the cleanup in a catch"},
    {"skipped-cleanup", "cancellation skips the cleanup that follows an await"},
    {"swallowed-cancellation", "a loop goes round for ever once it is cancelled"},
    {"gcc-conditional", "GCC runs a suspension in an operand that is not taken"},
    {"gcc12-temporary", "GCC 12 corrupts a temporary beside a suspension"},
    {"gcc12-condition", "GCC 12 miscompiles a condition in a coroutine with no local"},
    {"gcc12-list", "GCC 12 rejects an initializer list beside a suspension"},
});

inline const char* rule_name(Rule rule) {
  return rule_texts.at(static_cast<std::size_t>(rule)).name;
}

/// Edits that together are a remedy. It is empty if the remedy takes thought.
using Fix = std::vector<clang::FixItHint>;

struct Finding {
  Rule rule;
  clang::SourceLocation where;
  std::string message;
  std::string remedy;
  clang::SourceLocation related = {};  ///< A second place that explains it, if there is one.
  std::string related_message = {};
  Fix fix = {};
};

using Findings = std::vector<Finding>;

}  // namespace galpi::tool::check

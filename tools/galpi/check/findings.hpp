#pragma once

#include <clang/Basic/SourceLocation.h>

#include <array>
#include <string>
#include <vector>

namespace galpi::tool::check {

enum class Rule {
  dangling,
  child_borrow,
  held_lock,
  blocking_call,
  catch_cleanup,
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
    {"held-lock", "a thread lock is held across a suspension"},
    {"blocking-call", "a coroutine blocks its thread"},
    {"catch-cleanup", "cancellation skips the cleanup in a catch (...)"},
    {"gcc-conditional", "GCC runs a suspension in an operand that is not taken"},
    {"gcc12-temporary", "GCC 12 corrupts a temporary beside a suspension"},
    {"gcc12-condition", "GCC 12 miscompiles a condition in a coroutine with no local"},
    {"gcc12-list", "GCC 12 rejects an initializer list beside a suspension"},
});

struct Finding {
  Rule rule;
  clang::SourceLocation where;
  std::string message;
  std::string remedy;
  clang::SourceLocation related = {};  ///< A second place that explains it, if there is one.
  std::string related_message = {};
};

using Findings = std::vector<Finding>;

}  // namespace galpi::tool::check

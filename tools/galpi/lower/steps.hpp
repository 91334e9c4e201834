#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lower/code.hpp"
#include "lower/tokens.hpp"

namespace galpi::tool {

/// Numbers a place that jumps go to.
using TargetId = unsigned;

/// Code, with the user's tokens that it stands for. Code that only the machine needs has none.
struct Phrase {
  Code code{};
  std::optional<Span> source{};
};

/// The kinds of statement in a machine.
namespace step {

/// Comments, pragmas and blank lines.
struct Space {
  std::string text;
};

/// A statement as the user wrote it. One that has moved to the prelude has no code.
struct Copy {
  Phrase statement;
};

/// An expression, for its effects.
struct Evaluate {
  Phrase expression;
};

/// An object's life begins. The phrase's code builds it, and its source is the initialiser.
struct Construct {
  ObjectId object = 0;
  Phrase construction;
};

/// The lives of some objects end, in this order.
struct Release {
  std::vector<ObjectId> objects;
  bool is_reachable = true;
};

/// Unless the awaiter is ready, the machine stores the label and returns. It resumes here.
struct Suspend {
  unsigned label = 0;
  Code awaiter;
};

/// `goto label`, or `break` if there is no label.
struct Jump {
  TargetId target = 0;
  std::string label{};
};

/// Leaves a loop unless the condition holds.
struct BreakUnless {
  Phrase condition;
  TargetId target = 0;
};

/// The promise has its result: a `co_return`, or else the end of the body.
struct Finish {
  std::optional<Jump> jump{};
  std::optional<Span> source{};  ///< From `co_return` to its `;`.
};

/// Where jumps arrive, and whatever they left behind in the frame is destroyed.
struct Landing {
  TargetId target = 0;
  std::string label{};
  bool is_written = false;  ///< The user's own label, to which a jump may come from further down.
};

/// `case ...:` or `default:`.
struct Case {
  Phrase label;
};

struct Block {
  Steps steps{};
  unsigned last_line = 0;
  bool is_written = true;  ///< Or else its braces only serve to order destructors and jumps.
};

struct Branch {
  Phrase condition;
  bool is_negated = false;
  Block then;
  std::optional<Block> otherwise{};
  bool is_written = true;  ///< Or else it is an arm of `?:`, `&&` or `||`.

  /// The branch that is all of `otherwise`, as in `else if`.
  [[nodiscard]] const Step* chained() const;
};

/// A test or a step that may suspend is among the steps of the body instead.
struct Loop {
  enum class Form { while_loop, for_loop, do_loop };
  Form form = Form::for_loop;
  Phrase condition{};
  Phrase step{};
  std::optional<Span> range_header{};  ///< `x : range)`, if it was written so.
  Block body{};
};

struct Switch {
  Phrase condition;
  Block body;
};

/// A `try` block. Nothing can jump into one, so a resumption enters at `entry`.
struct Attempt {
  std::string entry;
  /// The variable that destroys the block's objects when an exception leaves, if it has any, and
  /// the number of the first of them.
  std::string guard{};
  unsigned first_object = 0;
  Block body;
  Phrase handlers{};
};

}  // namespace step

struct Step {
  using Action =
      std::variant<step::Space, step::Copy, step::Evaluate, step::Construct, step::Release,
                   step::Suspend, step::Jump, step::BreakUnless, step::Finish, step::Landing,
                   step::Case, step::Block, step::Branch, step::Loop, step::Switch, step::Attempt>;
  unsigned line = 0;
  Action action;
};

/// What a step holds, in the order of its text.
struct StepParts {
  llvm::function_ref<void(const Code&)> code;
  llvm::function_ref<void(const Steps&)> steps;
};
void for_each_part(const Step& whole, StepParts visit);

/// Calls `visit` for each step, before those inside it or inside its code.
void for_each_step(const Steps& steps, llvm::function_ref<void(const Step&)> visit);

}  // namespace galpi::tool

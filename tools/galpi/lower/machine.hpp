#pragma once

#include <clang/AST/ExprCXX.h>

#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <vector>

#include "lower/object.hpp"
#include "lower/refusal.hpp"
#include "lower/steps.hpp"

namespace galpi::tool {

/// A piece of the code that lowered files begin with, from support/.
enum class Support { machine, by_address, lists, packs, ranges, variants, captures, watch };

/// Something that a frame holds.
struct Saved {
  std::string name;
  clang::QualType type;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;  ///< From the start of what operator new gives.
};

/// A point at which a coroutine may suspend. The first is the initial one, the last the final one.
struct Label {
  const clang::CoroutineSuspendExpr* suspension = nullptr;
  unsigned line = 0;
  // The first and the last have neither of these.
  std::string name{};  ///< For `goto`.
  std::optional<Span> source{};

  // Set by lay_out().
  std::vector<Saved> saved{};        ///< The locals and temporaries that live across it.
  std::vector<ObjectId> readable{};  ///< The user's variables whose values can be shown here.
};

/// A type, a constant or a closure's factory, which stands before the frame.
struct Declaration {
  unsigned line = 0;
  Code code;
};

/// What the resume function, which is a lambda, takes from the function around it.
struct Capture {
  std::string text;
  /// A copy inside a closure that the coroutine takes by value moves into the frame with it. This
  /// declares the variable again, in its new place.
  std::string declaration{};
};

/// The names that every machine needs, chosen to differ from the coroutine's own.
struct OwnNames {
  std::string frame_type, frame, scratch, run, promise_type, resume, machine, ramp, first, guard,
      turn, self;
};

/// How a call of the coroutine makes its frame.
struct Ramp {
  std::string result_type;
  bool has_this = false;
  bool promise_allocates = false;
  bool allocation_takes_arguments = false;
  bool allocation_may_fail = false;
  bool promise_takes_arguments = false;
  bool is_wrapper = false;  ///< Clang's coro_return_type lets only a marked function return it.
};

/// One compiled coroutine as a state machine: what print_machine() and outline() both read.
struct Machine {
  const Tokens* tokens = nullptr;
  const clang::FunctionDecl* written = nullptr;
  const clang::FunctionDecl* instance = nullptr;
  Span body_tokens;
  OwnNames names;

  std::vector<Declaration> prelude;
  std::deque<Object> objects;
  unsigned destructible_count = 0;
  std::deque<Closure> closures;
  std::vector<Capture> captures;
  unsigned captured_pointers = 0;  ///< A captured pack has several.
  Ramp ramp;

  Steps start;              ///< Awaits initial_suspend(), in the caller.
  Steps body;               ///< From label 0 until the promise has its result.
  Steps end;                ///< Awaits final_suspend().
  bool catches = false;     ///< Whether exceptions go to the promise.
  bool hands_over = false;  ///< Whether an await_suspend after the first returns a coroutine.
  std::vector<Label> labels;

  std::vector<Edit> signature_edits;
  std::set<Support> support;
  std::vector<Remark> remarks;

  // Set by lay_out().
  std::vector<std::vector<ObjectId>> unions;  ///< The frame's slots. Those in one share storage.
  llvm::DenseMap<TargetId, std::vector<ObjectId>> left_behind;  ///< By the jumps to each target.
  std::vector<Saved> always_saved;                              ///< The promise and the parameters.
  std::vector<Saved> bookkeeping;  ///< The rest of what is always there, such as the label.
  std::uint64_t frame_size = 0;    ///< What is asked of operator new.
};

}  // namespace galpi::tool

#pragma once

#include "check/syntax.hpp"

// What a return type and its promise say about how a coroutine runs, in any library.

namespace galpi::tool::check {

/// A member of `record` or of a base. A class that was never instantiated answers as its template.
const NamedDecl* member_named(const CXXRecordDecl* record, StringRef name);

/// Whether `type` is what a coroutine returns: a task, a generator or the like.
bool is_task(QualType type);

/// Instantiates the promise of `type`, if it has one. Until a coroutine is defined, nothing has.
void complete_promise(QualType type, SourceLocation where, Sema& sema);

/// The class, or the class template, that `function` returns.
const NamedDecl* returned_class(Function function);

inline bool returns_galpi_task(Function function) {
  return is_galpi(returned_class(function), {"Task"});
}

enum class Start {
  eager,    ///< It runs before its call returns.
  lazy,     ///< It runs only when it is awaited or resumed.
  unknown,  ///< Its initial suspension is the library's own, or cannot be seen.
};

Start start_of(QualType task);
Start start_of(Function coroutine);

/// Whether the coroutine goes on after what its call returned has been destroyed.
bool outlives_its_result(Function coroutine);

/// Whether the coroutine starts and frees itself, and its result cannot be awaited.
bool is_fire_and_forget(Function coroutine);

/// Whether `co_await` accepts `type`.
bool is_awaitable(QualType type);

/// Whether an awaiter of this type never suspends.
bool is_always_ready(QualType awaiter);

/// Whether `await` gives a reference to a result that its temporary operand owns.
bool gives_part_of_temporary(const CoawaitExpr* await);

}  // namespace galpi::tool::check

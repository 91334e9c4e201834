#pragma once

#include <map>

#include "check/syntax.hpp"

namespace galpi::tool::check {

/// Tells the code that may let a started coroutine finish. Nothing in the language marks it, so
/// this goes by the bodies that it can see and by names, and in doubt it says that it may.
class Waits {
 public:
  /// Whether `node` is a call that runs an event loop, resumes a coroutine or waits for one.
  bool drives_coroutines(const Stmt* node);

  /// Whether `node`, a call or a suspension, may last until what `start` has started is done.
  bool may_wait_for(const Stmt* start, const Stmt* node);

  /// Whether `life` holds such a node, after `start` or round it.
  bool is_waited_for(const Stmt* start, const Stmt* life, const Outline& outline);

  /// Whether a local std::jthread runs an event loop, and is joined after `start` but before
  /// `variable` goes.
  bool joins_loop_thread(const Stmt* start, const ValueDecl* variable, const Outline& outline);

 private:
  bool resumes(Function function);

  std::map<Function, bool> resumes_;
};

}  // namespace galpi::tool::check

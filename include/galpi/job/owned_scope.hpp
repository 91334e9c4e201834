#pragma once

#include <source_location>

#include <galpi/job/scope.hpp>

namespace galpi {

/// Asks for a CoroutineScope whose children fail alone. Kotlin's SupervisorJob().
struct Supervising {};
inline constexpr Supervising supervising;

/// A Scope that an object owns, for work that lasts as long as the object. Declare it as the last
/// member, so that its children are gone before the others are.
///
/// Without a dispatcher in its context, it uses dispatchers::cpu(). Unless it is supervising, a
/// child's error cancels it for good. The error of a launch goes to the CoroutineExceptionHandler.
///
/// Threading: every member is callable from any thread.
class CoroutineScope : public Scope {
 public:
  explicit CoroutineScope(const Context& context = {},
                          std::source_location where = std::source_location::current());
  explicit CoroutineScope(Supervising /*tag*/, const Context& context = {},
                          std::source_location where = std::source_location::current());
  CoroutineScope(const CoroutineScope&) = delete;
  CoroutineScope& operator=(const CoroutineScope&) = delete;

  /// Cancels the children and waits for them, as Job::join_blocking() does. Where that would
  /// deadlock, it says so and aborts. A coroutine awaits cancel_and_join() first, so as not to
  /// block.
  ~CoroutineScope();

  /// Cancels the children, and suspends until they have ended.
  [[nodiscard]] auto cancel_and_join() const { return job_.cancel_and_join(); }

  /// Lets the children finish, and gives the job to join() for that. Once it has completed, a new
  /// child is cancelled from birth.
  Job close() const;

 private:
  explicit CoroutineScope(Job job) noexcept;

  Job job_;
};

}  // namespace galpi

#pragma once

#include <source_location>
#include <string_view>

#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>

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
class GALPI_API CoroutineScope : public Scope {
 public:
  explicit CoroutineScope(const Context& context = {},
                          std::source_location where = std::source_location::current());
  explicit CoroutineScope(Supervising /*tag*/, const Context& context = {},
                          std::source_location where = std::source_location::current());
  CoroutineScope(const CoroutineScope&) = delete;
  CoroutineScope& operator=(const CoroutineScope&) = delete;

  /// Cancels the children, and blocks until they and their cleanups have ended. Those that need
  /// this thread run here, and no other coroutine does. Called from inside a child, it waits for
  /// the others. A coroutine that awaits cancel_and_join() first does not block.
  ~CoroutineScope();

  /// Cancels the children, and suspends until they have ended.
  [[nodiscard]] auto cancel_and_join() const { return job_.cancel_and_join(); }
  [[nodiscard]] auto cancel_and_join(std::string_view reason) const {
    return job_.cancel_and_join(reason);
  }

  /// Lets the children finish, and gives the job to join() for that. Once it has completed, a new
  /// child is cancelled from birth.
  Job close() const;

 private:
  explicit CoroutineScope(Job job) noexcept;

  Job job_;
};

}  // namespace galpi

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <source_location>
#include <vector>

#include <galpi/core/context.hpp>
#include <galpi/core/task.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// One shared call of a SingleFlight, without its key and value. It is a root of the job tree,
/// since it belongs to none of its callers. They own it together, and the last of them sees it end.
class GALPI_API Flight : public std::enable_shared_from_this<Flight> {
 public:
  /// Notes, while it lives, that the call which `caller` is part of, if any, waits for `awaited`.
  class GALPI_API Dependency {
   public:
    /// Throws: Misuse if `awaited` is that call, or waits for it.
    Dependency(const Context& caller, std::shared_ptr<const Flight> awaited);
    Dependency(const Dependency&) = delete;
    Dependency& operator=(const Dependency&) = delete;
    ~Dependency();

   private:
    std::shared_ptr<Flight> waiting_;
    std::shared_ptr<const Flight> awaited_;
  };

  /// Makes the call's job, and runs none of it. `call` refers to this object.
  void prepare(const Context& context, Task<> call, std::source_location where);

  /// Starts the call if nobody has, and gives the job to join. It needs no memory.
  [[nodiscard]] Job start();

  /// Cancels the call, and waits for its end even if the caller is cancelled.
  Task<> cancel_and_wait();

  /// False once it has ended or is ending, when a newcomer needs another.
  [[nodiscard]] bool can_be_joined() const {
    return !call_.is_completed() && !call_.is_cancelled();
  }

  std::size_t callers = 0;  // Under the SingleFlight's lock.

 protected:
  /// Cancels the call and blocks until it has ended, in case cancel_and_wait() found no memory.
  void end() noexcept { scope_.reset(); }

 private:
  [[nodiscard]] bool leads_to(const Flight& other) const;

  std::vector<const Flight*> awaited_;  // Under one lock for all flights.
  std::optional<CoroutineScope> scope_;
  Job call_;
};

}  // namespace galpi::detail

#pragma once

#include <cstdint>

#include <galpi/core/held_lock.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi {

class Waiter;

namespace detail {
class JobNode;
}

/// The moment that a JobListener waits for.
enum class JobEvent : std::uint8_t {
  completion,  ///< The job has completed. Such listeners are told in order of registration.
  cancelling,  ///< It has become cancelling, or has completed without that.
};

/// Is told once of a job's event. It lives in whatever waits, so listening allocates nothing.
/// See Job::add_listener(); most code wants join() or invoke_on_completion().
class GALPI_API JobListener : public detail::ListLink<JobListener> {
 public:
  JobListener() = default;
  JobListener(JobListener&&) = default;

 protected:
  ~JobListener() = default;

  /// Runs on the thread that caused the event, after the job has forgotten this listener.
  virtual void on_job_event(HeldLock& lock) noexcept = 0;

 private:
  friend detail::JobNode;

  enum class Turn : std::uint8_t { on_cancelling, before_parent, after_parent };

  /// The job whose frame waits for the one that is listened to, or null. Only for comparing.
  [[nodiscard]] virtual const detail::JobNode* lender() const noexcept { return nullptr; }
  /// Under the job's lock: the lender's wait, if that has begun, or null.
  [[nodiscard]] virtual const Waiter* lenders_wait() const noexcept { return nullptr; }

  Turn turn_ = Turn::before_parent;
};

}  // namespace galpi

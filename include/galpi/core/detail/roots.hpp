#pragma once

#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/support/intrusive_list.hpp>

namespace galpi::detail {

class Coroutine;
class JobNode;

/// The place among the roots of a coroutine that has no job.
class GALPI_API FreeRoot : public ListLink<FreeRoot> {
 public:
  FreeRoot() = default;
  FreeRoot(FreeRoot&&) = delete;
  ~FreeRoot();

  /// Once, when the coroutine has its context.
  void enter(Coroutine& coroutine) noexcept;
  [[nodiscard]] Coroutine& coroutine() const noexcept { return *coroutine_; }

 private:
  Coroutine* coroutine_ = nullptr;
};

/// Whatever has no parent, so that a dump can reach every coroutine. While `lock` is held, none of
/// them can be destroyed.
struct Roots {
  SpinLock lock;
  IntrusiveList<FreeRoot> jobless;
  IntrusiveList<JobNode> jobs;
};

}  // namespace galpi::detail

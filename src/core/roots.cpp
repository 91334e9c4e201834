#include <galpi/core/detail/roots.hpp>

#include <mutex>

namespace galpi::detail {

constinit Roots roots;

void FreeRoot::enter(Coroutine& coroutine) noexcept {
  coroutine_ = &coroutine;
  const std::lock_guard lock(roots.lock);
  roots.jobless.push_back(*this);
}

FreeRoot::~FreeRoot() {
  if (!coroutine_) return;
  const std::lock_guard lock(roots.lock);
  roots.jobless.remove(*this);
}

}  // namespace galpi::detail

#include <galpi/core/detail/roots.hpp>

#include <mutex>

#include "process_state.hpp"

namespace galpi::detail {

void FreeRoot::enter(Coroutine& coroutine) noexcept {
  coroutine_ = &coroutine;
  Roots& roots = process_state().roots;
  const std::lock_guard lock(roots.lock);
  roots.jobless.push_back(*this);
}

FreeRoot::~FreeRoot() {
  if (!coroutine_) return;
  Roots& roots = process_state().roots;
  const std::lock_guard lock(roots.lock);
  roots.jobless.remove(*this);
}

}  // namespace galpi::detail

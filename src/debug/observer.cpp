#include <galpi/core/detail/observer.hpp>

#include <galpi/core/detail/coroutine.hpp>

namespace galpi::detail {

constinit std::atomic<bool> is_observed{false};

void observe_dispatch(const Coroutine& /*coroutine*/) noexcept {}

void observe_run(Coroutine& coroutine) noexcept { coroutine.run_here(); }

}  // namespace galpi::detail

#pragma once

#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {

/// An operation that never suspends, and gives `Read(caller)`.
template <auto Read>
class [[nodiscard]] Ask {
 public:
  Ask() noexcept {}  // NOLINT(modernize-use-equals-default): no aggregate, for GCC 12

  bool suspend(Caller caller) noexcept {
    frame_ = &frame_of(caller);
    return false;
  }
  auto resume() const { return Read(Caller(*frame_)); }

 private:
  Frame* frame_ = nullptr;
};

inline Context context_of(Caller caller) { return caller.context(); }
GALPI_API Scope scope_of(Caller caller);

}  // namespace detail

/// `co_await current_context()` gives the caller's Context. It neither suspends nor checks.
[[nodiscard]] inline auto current_context() noexcept { return detail::Ask<detail::context_of>(); }

/// `co_await current_job()` gives the innermost coroutine or scope; under start_coroutine, an empty
/// Job. It neither suspends nor checks.
[[nodiscard]] inline auto current_job() noexcept { return detail::Ask<Job::of>(); }

/// `co_await current_scope()` gives that job's Scope. What is launched in it outlives the calling
/// function, so most functions want coroutine_scope instead.
///
/// Throws: Misuse under start_coroutine.
[[nodiscard]] inline auto current_scope() noexcept { return detail::Ask<detail::scope_of>(); }

}  // namespace galpi

#pragma once

#include <cstddef>
#include <cstdint>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/job/detail/job_node.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// A frame's co_await, or that of several frames in a row.
struct SuspendedCall {
  std::source_location at;
  bool is_fiber = false;  // `at` is a this_fiber::await, and stands for the fiber's whole stack.
  std::size_t repeats = 1;
};

/// One coroutine or job, as it was when it was looked at.
struct CoroutineInfo {
  enum class Kind : std::uint8_t { coroutine, scope, owned_scope, jobless };
  enum class State : std::uint8_t {
    waiting,     ///< For `awaited`.
    in_scope,    ///< For the child that is a scope.
    joining,     ///< For its children; its body has ended.
    lazy,        ///< It has not been started.
    running,     ///< On the thread that looked.
    active,      ///< Queued, or running on another thread.
    open,        ///< A CoroutineScope that takes children.
    completing,  ///< It is telling its listeners.
  };
  static constexpr std::size_t no_parent = SIZE_MAX;

  const Coroutine* address = nullptr;  // Only for comparing.
  Ref<JobNode> job;
  std::size_t parent = no_parent;
  Kind kind = Kind::coroutine;
  State state = State::active;
  bool is_cancelling = false;
  std::string_view cancel_reason;  // It belongs to `job`.
  Context context;                 // Empty while completing.
  std::source_location launched_at;
  std::string awaited;
  bool is_wait_external = false;
  const void* holder = nullptr;
  std::vector<SuspendedCall> stack;  // Innermost first.
  std::size_t calls_left_out = 0;
};

/// A parent comes before its children, and an older sibling before a younger.
using Snapshot = std::vector<CoroutineInfo>;

/// Every coroutine of the process. Callable from any thread.
[[nodiscard]] GALPI_API Snapshot take_snapshot();

}  // namespace galpi::detail

#pragma once

namespace galpi::detail {

// Exit runs handlers and the destructors of static objects in one sequence, newest first. To come
// before them all, galpi's handler must be registered again after the newest. There are two times:
//
// - exit() first destroys the calling thread's thread-local objects, and one of those is galpi's.
// - For a thread that has none, and in a plug-in, which one would keep loaded: from time to time
//   while coroutines run, and ever more rarely, since a registration cannot be taken back.

/// Has `handler` called once, at exit or when this library is unloaded.
void set_exit_handler(void (*handler)()) noexcept;

/// Calls that handler now, unless it has been called.
void run_exit_handler() noexcept;
[[nodiscard]] bool has_exit_handler_run() noexcept;

/// The calling thread may be the one that calls exit().
void watch_thread_for_exit() noexcept;

/// Coroutines have run, and may have made static objects.
void renew_exit_handler_if_due() noexcept;

/// Around a fork. A child could not exit if another thread had been registering the handler.
void lock_exit_handler() noexcept;
void unlock_exit_handler(bool is_child) noexcept;

}  // namespace galpi::detail

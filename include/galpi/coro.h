/* Stackful coroutines for C99 and later. Link galpi::fiber.
 *
 * Threading: a coroutine belongs to one thread at a time. If that thread changes, its functions
 * must not use errno or thread-local variables across a yield: compilers keep their addresses. */

#ifndef GALPI_CORO_H
#define GALPI_CORO_H

#include <stddef.h>

#include <galpi/platform/compiler.hpp>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct galpi_coro galpi_coro;

/* Errors are negative. A call that gives one has changed nothing, but for
 * GALPI_CORO_ERROR_EXCEPTION. */
typedef enum galpi_coro_status {
  GALPI_CORO_OK = 0,
  GALPI_CORO_RETURNED = 1,  /* From resume: the function has returned, and there is no value. */
  GALPI_CORO_CANCELLED = 2, /* From yield: the coroutine is being destroyed. */
  GALPI_CORO_ERROR_ARGUMENT = -1,
  GALPI_CORO_ERROR_NO_STACK = -2,
  GALPI_CORO_ERROR_FINISHED = -3,
  GALPI_CORO_ERROR_RUNNING = -4,
  GALPI_CORO_ERROR_OUTSIDE = -5,
  GALPI_CORO_ERROR_EXCEPTION = -6
} galpi_coro_status;

/* Makes a coroutine that will run `function(user)` when it is first resumed, and stores it in
 * `*coro`, or NULL on an error. A `stack_size` of 0 means 256 KiB.
 *
 * Errors: ARGUMENT if `coro` or `function` is NULL, or `stack_size` is over 1 GiB; NO_STACK. */
GALPI_C_API galpi_coro_status galpi_coro_create(galpi_coro** coro, void (*function)(void* user),
                                                void* user, size_t stack_size);

/* Runs `coro` until it yields, which gives GALPI_CORO_OK and stores the value in `*value`, or until
 * its function returns, which gives GALPI_CORO_RETURNED. `value` may be NULL.
 *
 * Errors: ARGUMENT; FINISHED; RUNNING, also while it waits for one that it has resumed; EXCEPTION
 *   if a C++ exception has ended it. That goes to galpi's reporter of unhandled errors. */
GALPI_C_API galpi_coro_status galpi_coro_resume(galpi_coro* coro, void** value);

/* Suspends the innermost running coroutine, from any depth of calls, and hands `value` to its
 * resumer. Every value is allowed, NULL too. Gives GALPI_CORO_OK when it is resumed.
 *
 * Cancellation: gives GALPI_CORO_CANCELLED if the coroutine is destroyed meanwhile. Free what you
 *   hold, and return. A further yield never returns: the stack is dropped as it is.
 * Errors: OUTSIDE. */
GALPI_C_API galpi_coro_status galpi_coro_yield(void* value);

/* Nonzero once the function has ended, and for NULL. */
GALPI_C_API int galpi_coro_done(const galpi_coro* coro);

/* Frees `coro`, which may be NULL. One that is suspended in a yield is cancelled first.
 *
 * Errors: RUNNING. */
GALPI_C_API galpi_coro_status galpi_coro_destroy(galpi_coro* coro);

/* What `status` means, in a static string. */
GALPI_C_API const char* galpi_coro_status_text(galpi_coro_status status);

#ifdef __cplusplus
}
#endif

#endif

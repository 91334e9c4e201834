// The C API.

#include <galpi/coro.h>

#include <exception>

#include <galpi/fiber/detail/fiber.hpp>
#include <galpi/fiber/stack.hpp>

using galpi::detail::Fiber;

struct galpi_coro final : Fiber {
  galpi_coro(void (*body)(void*), void* argument, std::size_t stack_size)
      : Fiber(Kind::c_coroutine, stack_size), function(body), user(argument) {}

  void run() override { function(user); }

  void (*function)(void*);
  void* user;
};

galpi_coro_status galpi_coro_create(galpi_coro** coro, void (*function)(void* user), void* user,
                                    size_t stack_size) {
  if (coro) *coro = nullptr;
  if (!coro || !function || stack_size > galpi::max_stack_size) return GALPI_CORO_ERROR_ARGUMENT;
  try {
    *coro = new galpi_coro(function, user, stack_size ? stack_size : galpi::default_stack_size);
    return GALPI_CORO_OK;
  } catch (const std::exception&) {
    return GALPI_CORO_ERROR_NO_STACK;
  }
}

galpi_coro_status galpi_coro_resume(galpi_coro* coro, void** value) {
  if (!coro) return GALPI_CORO_ERROR_ARGUMENT;
  if (coro->state() == Fiber::State::done) return GALPI_CORO_ERROR_FINISHED;
  if (coro->state() == Fiber::State::running) return GALPI_CORO_ERROR_RUNNING;
  if (coro->resume()) {
    if (value) *value = coro->yielded();
    return GALPI_CORO_OK;
  }
  if (!coro->has_error() && !coro->was_cancelled()) return GALPI_CORO_RETURNED;
  coro->report_error();
  return GALPI_CORO_ERROR_EXCEPTION;
}

// C has no destructors, so a status lets it clean up where C++ would be thrown out.
galpi_coro_status galpi_coro_yield(void* value) {
  auto* const coro = static_cast<galpi_coro*>(Fiber::suspendable(Fiber::Kind::c_coroutine));
  if (!coro) return GALPI_CORO_ERROR_OUTSIDE;
  if (coro->is_stopping()) coro->exit();
  coro->suspend(value);
  return coro->is_stopping() ? GALPI_CORO_CANCELLED : GALPI_CORO_OK;
}

int galpi_coro_done(const galpi_coro* coro) {
  return !coro || coro->state() == Fiber::State::done ? 1 : 0;
}

galpi_coro_status galpi_coro_destroy(galpi_coro* coro) {
  if (!coro) return GALPI_CORO_OK;
  if (coro->state() == Fiber::State::running) return GALPI_CORO_ERROR_RUNNING;
  coro->stop();
  delete coro;
  return GALPI_CORO_OK;
}

const char* galpi_coro_status_text(galpi_coro_status status) {
  switch (status) {
    case GALPI_CORO_OK:
      return "success";
    case GALPI_CORO_RETURNED:
      return "the coroutine's function has returned";
    case GALPI_CORO_CANCELLED:
      return "the coroutine is being destroyed; clean up and return";
    case GALPI_CORO_ERROR_ARGUMENT:
      return "a required pointer is NULL, or the stack size is over 1 GiB";
    case GALPI_CORO_ERROR_NO_STACK:
      return "no stack: vm.max_map_count, RLIMIT_AS or memory has run out, or Boost.Context was "
             "not built for this thread's use of hardware shadow stacks";
    case GALPI_CORO_ERROR_FINISHED:
      return "the coroutine has finished, and cannot be resumed";
    case GALPI_CORO_ERROR_RUNNING:
      return "the coroutine is running; let it yield or return first";
    case GALPI_CORO_ERROR_OUTSIDE:
      return "galpi_coro_yield was called outside a coroutine";
    case GALPI_CORO_ERROR_EXCEPTION:
      return "a C++ exception has ended the coroutine";
  }
  return "not a galpi_coro_status";
}

#pragma once

// Everything in galpi::galpi.

#include <galpi/core/context.hpp>
#include <galpi/core/continuation.hpp>
#include <galpi/core/dispatcher.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/executor.hpp>
#include <galpi/core/generator.hpp>
#include <galpi/core/result.hpp>
#include <galpi/core/start_coroutine.hpp>
#include <galpi/core/task.hpp>
#include <galpi/core/thread_loop.hpp>
#include <galpi/core/timers.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/dispatch/event_loop.hpp>
#include <galpi/dispatch/main_binding.hpp>
#include <galpi/dispatch/run_blocking.hpp>
#include <galpi/dispatch/thread_pool.hpp>
#include <galpi/job/await_all.hpp>
#include <galpi/job/cancellable_continuation.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/job/exception_handler.hpp>
#include <galpi/job/interruptible.hpp>
#include <galpi/job/job.hpp>
#include <galpi/job/owned_scope.hpp>
#include <galpi/job/scope.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/time/delay.hpp>
#include <galpi/time/timeout.hpp>

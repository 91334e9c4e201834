#include <galpi/core/task.hpp>
#include <galpi/job/job.hpp>

// error: For a Job write `co_await job.join()`
galpi::Task<> wait(galpi::Job job) { co_await job; }

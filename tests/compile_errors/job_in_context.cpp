#include <galpi/job/job.hpp>

// error: a Job cannot be put in a context
galpi::Context cut(const galpi::Job& job) { return galpi::CoroutineName("orphan") + job; }

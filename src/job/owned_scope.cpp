#include <galpi/job/owned_scope.hpp>

#include <exception>
#include <string>

#include <galpi/core/errors.hpp>

namespace galpi {
namespace {

Job make_root(bool supervises, const Context& context, std::source_location where) {
  return Job(detail::BodilessJob<void>::make(
      {.is_supervisor = supervises}, context.executor() ? context : context + dispatchers::cpu(),
      where));
}

}  // namespace

CoroutineScope::CoroutineScope(const Context& context, std::source_location where)
    : CoroutineScope(make_root(false, context, where)) {}

CoroutineScope::CoroutineScope(Supervising /*tag*/, const Context& context,
                               std::source_location where)
    : CoroutineScope(make_root(true, context, where)) {}

CoroutineScope::CoroutineScope(Job job) noexcept : Scope(node_of(job)), job_(std::move(job)) {}

CoroutineScope::~CoroutineScope() {
  job_.cancel();
  try {
    job_.join_blocking();
  } catch (const std::exception& error) {
    const std::source_location& where = node_of(job_).launched_at();
    abort_on_misuse(std::string("the CoroutineScope made at ") + where.file_name() + ':' +
                    std::to_string(where.line()) + " cannot be destroyed here: " + error.what());
  }
}

Job CoroutineScope::close() const {
  node_of(job_).close();
  return job_;
}

}  // namespace galpi

#include "blocking_ops.hpp"

#include <galpi/galpi.hpp>

namespace soak {

using namespace galpi;

Task<> run_in_owned_scope(const trace::Env& env, const trace::Node& op) {
  CoroutineScope owned(supervising, co_await current_context());
  const Deferred<> child = owned.async(run_block(env, op));
  // Its error is the program's own, and no stray one, even if it comes during the destructor.
  child.invoke_on_completion([](const Result<>& /*outcome*/) {});
  co_await child.await();
}

Task<> run_in_blocking_call(const trace::Env& env, const trace::Node& op) {
  const Job caller = co_await current_job();
  const Context context = co_await current_context();
  run_blocking(op.block("body").size() % 2 == 0 ? context : error_handler(env), [&](Scope& scope) {
    cancel_on_stop(scope.job(), stop_token_of(caller));
    return run_block(env, op);
  });
}

}  // namespace soak

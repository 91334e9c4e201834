// The ops of the tier "jobs".

#include <galpi/galpi.hpp>

#include "world.hpp"

namespace trace {
namespace {

using namespace galpi;

Task<> log(const Env& env, const Node& op) { co_return env.log(op.text("text")); }

Task<> log_dispatcher(const Env& env, const Node& /*op*/) {
  co_return env.log("on " + env.world->running_on());
}

Task<> throw_error(const Env& /*env*/, const Node& op) {
  throw ProgramError(op.text("error"));
  co_return;  // A coroutine, so that its block gets the error as it gets any other op's.
}

Task<> try_catch(const Env& env, const Node& op) {
  std::exception_ptr error;
  try {
    co_return co_await run_block(env, op);
  } catch (...) {
    if (!op.has("catch")) throw;
    error = std::current_exception();
  }
  env.log("caught " + env.name_of(error));
  co_await run_block(env, op, "catch");
}

Task<> try_block(const Env& env, const Node& op) {
  if (!op.has("finally")) return try_catch(env, op);
  return try_finally(try_catch(env, op), [&env, &op](const Result<>& outcome) {
    env.log("finally " + env.describe(outcome));
    return run_block(env, op, "finally");
  });
}

Task<> repeat(const Env& env, const Node& op) {
  for (Long round = 0; round < op.number("count"); ++round) {
    co_await run_block(env.with_item(env.item + round), op);
  }
}

Task<> nth(const Env& env, const Node& op) {
  const Long visit = env.world->visit(op);
  if (visit == op.number("n")) co_await run_block(env, op);
}

CoroutineStart start_of(const Node& op) {
  const std::string start = op.text("start", "default");
  if (start == "default") return CoroutineStart::dispatched;
  if (start == "lazy") return CoroutineStart::lazy;
  if (start == "undispatched") return CoroutineStart::undispatched;
  op.unknown("start");
}

Task<> start_child(const Env& env, const Node& op) {
  const Env child{.world = env.world,
                  .who = op.text("id"),
                  .item = env.item,
                  .producer = env.producer,
                  .note = env.note};
  const Context context = op.flag("handler") ? error_handler(child) : Context();
  Scope scope = co_await current_scope();
  const auto keep = [&](const auto& job) {
    if (op.flag("dropped")) return;
    env.world->hold(job);
    env.bind(op, job);
  };
  if (op.op() == "launch") {
    keep(scope.launch(context, start_of(op), run_for_value(child, op)));
  } else {
    keep(scope.async(context, start_of(op), run_for_value(child, op)));
  }
}

Task<> start(const Env& env, const Node& op) {
  env.job(op).start();
  co_return;
}

Task<> cancel(const Env& env, const Node& op) {
  env.job(op).cancel();
  co_return;
}

Task<> join(const Env& env, const Node& op) {
  co_await env.job(op).join();
  env.log("joined " + op.text("job"));
}

Task<> await(const Env& env, const Node& op) {
  const Long result = co_await env.deferred(op).await();
  env.log("awaited " + op.text("job") + ' ' + std::to_string(result));
}

std::string describe_state(const Job& job) {
  if (job.is_active()) return "active";
  if (job.is_cancelled()) return job.is_completed() ? "cancelled" : "cancelling";
  return job.is_completed() ? "completed" : "new";
}

Task<> log_state(const Env& env, const Node& op) {
  co_return env.log("state " + op.text("job") + ' ' + describe_state(env.job(op)));
}

Task<> on_completion(const Env& env, const Node& op) {
  env.job(op).invoke_on_completion([env, &op](const Result<>& outcome) {
    env.log("done " + op.text("job") + ' ' + env.describe(outcome));
  });
  co_return;
}

Task<> in_context(const Env& env, const Node& op) {
  const std::string& context = op.text("context");
  if (context == "non_cancellable") return non_cancellable(run_block(env, op));
  if (context == "main") return with_context(env.world->main(), run_block(env, op));
  if (context == "other") return with_context(env.world->other(), run_block(env, op));
  op.unknown("context");
}

Task<> timeout_or_null(const Env& env, const Node& op) {
  const bool in_time = co_await with_timeout_or_null(env.length(op), run_block(env, op));
  env.log(in_time ? "in_time" : "timed_out");
}

}  // namespace

OpTable job_ops() {
  return {
      {"log", log},
      {"log_dispatcher", log_dispatcher},
      {"delay", [](const Env& env, const Node& op) -> Task<> { return delay(env.length(op)); }},
      {"yield", [](const Env&, const Node&) -> Task<> { return yield(); }},
      {"await_cancellation",
       [](const Env&, const Node&) -> Task<> { return await_cancellation(); }},
      {"throw", throw_error},
      {"try", try_block},
      {"repeat", repeat},
      {"nth", nth},
      {"launch", start_child},
      {"async", start_child},
      {"start", start},
      {"cancel", cancel},
      {"join", join},
      {"await", await},
      {"log_state", log_state},
      {"on_completion", on_completion},
      {"coroutine_scope",
       [](const Env& env, const Node& op) -> Task<> {
         return coroutine_scope(run_block(env, op));
       }},
      {"supervisor_scope",
       [](const Env& env, const Node& op) -> Task<> {
         return supervisor_scope(run_block(env, op));
       }},
      {"with_context", in_context},
      {"with_timeout",
       [](const Env& env, const Node& op) {
         return with_timeout(env.length(op), run_block(env, op));
       }},
      {"with_timeout_or_null", timeout_or_null},
  };
}

}  // namespace trace

// The ops of the tier "channels".

#include <memory>
#include <optional>
#include <vector>

#include <galpi/galpi.hpp>

#include "world.hpp"

namespace trace {
namespace {

using namespace galpi;

Channel<Long> channel_of(const Env& env, const Node& op) {
  return env.look_up<Channel<Long>>(op, "channel");
}

void log_on_channel(const Env& env, const Node& op, const std::string& verb,
                    const std::string& what) {
  env.log(verb + ' ' + op.text("channel") + ' ' + what);
}

std::string text_of(bool flag) { return flag ? "true" : "false"; }

std::exception_ptr error_of(const Node& op) {
  return op.has("error") ? std::make_exception_ptr(ProgramError(op.text("error"))) : nullptr;
}

Channel<Long> make_channel(const Env& env, const Node& op) {
  Channel<Long>::UndeliveredHandler report;
  if (op.flag("undelivered")) {
    report = [env, &op](Long element) {
      env.log("undelivered " + op.text("id") + ' ' + std::to_string(element));
    };
  }
  const std::string& kind = op.text("kind");
  if (kind == "conflated") return Channel<Long>::conflated(std::move(report));
  std::size_t capacity = 0;
  if (kind == "buffered") {
    capacity = op.number("capacity");
  } else if (kind == "unlimited") {
    capacity = unlimited;
  } else if (kind != "rendezvous") {
    op.unknown("kind");
  }
  return Channel<Long>(capacity, overflow_of(op), std::move(report));
}

Task<> channel(const Env& env, const Node& op) { co_return env.bind(op, make_channel(env, op)); }

Task<> send(const Env& env, const Node& op) {
  co_await channel_of(env, op).send(env.value(op));
  log_on_channel(env, op, "sent", std::to_string(env.value(op)));
}

Task<Long> receive_within(const Env& env, const Node& op) {
  auto operation = channel_of(env, op).receive();
  if (!op.has("within")) return operation;
  const std::string& within = op.text("within");
  if (within == "coroutine_scope") return coroutine_scope(std::move(operation));
  if (within == "other") return with_context(env.world->other(), std::move(operation));
  if (within == "with_timeout") return with_timeout(env.length(op), std::move(operation));
  op.unknown("within");
}

Task<> receive(const Env& env, const Node& op) {
  const Long element = co_await receive_within(env, op);
  log_on_channel(env, op, "received", std::to_string(element));
}

Task<> try_send(const Env& env, const Node& op) {
  const ChannelStatus status = channel_of(env, op).try_send(env.value(op));
  const char* const refusal = status == ChannelStatus::closed ? " closed" : " full";
  co_return log_on_channel(
      env, op, "try_send",
      std::to_string(env.value(op)) + (status == ChannelStatus::ok ? " ok" : refusal));
}

Task<> try_receive(const Env& env, const Node& op) {
  const ChannelResult<Long> result = channel_of(env, op).try_receive();
  const char* const refusal = result.status == ChannelStatus::closed ? "closed" : "empty";
  co_return log_on_channel(env, op, "try_receive", result ? std::to_string(*result) : refusal);
}

Task<> close(const Env& env, const Node& op) {
  co_return log_on_channel(env, op, "close", text_of(channel_of(env, op).close(error_of(op))));
}

Task<> cancel_channel(const Env& env, const Node& op) { co_return channel_of(env, op).cancel(); }

Task<> for_each(const Env& env, const Node& op) {
  const Channel<Long> elements = channel_of(env, op);
  while (const std::optional<Long> element = co_await elements.next()) {
    log_on_channel(env, op, "received", std::to_string(*element));
    co_await run_block(env.with_item(*element), op);
  }
}

SelectCase<> make_case(const Env& env, const Node& clause, std::size_t index) {
  const auto plain = [&env, &clause, index] {
    env.log("selected " + std::to_string(index));
    return run_block(env, clause);
  };
  const auto with_result = [&env, &clause, index](Long result) {
    env.log("selected " + std::to_string(index) + ' ' + std::to_string(result));
    return run_block(env.with_item(result), clause);
  };
  const std::string& kind = clause.op();
  if (kind == "send") return on_send(channel_of(env, clause), env.value(clause), plain);
  if (kind == "receive") return on_receive(channel_of(env, clause), with_result);
  if (kind == "await") return on_await(env.deferred(clause), with_result);
  if (kind == "join") return on_join(env.job(clause), plain);
  if (kind == "timeout") return on_timeout(env.length(clause), plain);
  clause.unknown("op");
}

Task<> select_clause(const Env& env, const Node& op) {
  std::vector<SelectCase<>> cases;
  for (const Node& clause : op.block("clauses"))
    cases.push_back(make_case(env, clause, cases.size()));
  return select(std::move(cases));
}

Task<> make_lock(const Env& env, const Node& op) {
  co_return env.bind(op,
                     std::make_shared<Semaphore>(op.op() == "mutex" ? 1 : op.number("permits")));
}

Task<> with_lock(const Env& env, const Node& op) {
  const auto lock = env.look_up<std::shared_ptr<Semaphore>>(op, "lock");
  Permit permit;
  if (op.op() == "with_lock") {
    permit = co_await lock->acquire();
  } else {
    permit = lock->try_acquire();
  }
  env.log((permit ? "locked " : "busy ") + op.text("lock"));
  if (permit) co_await run_block(env, op);
}

Task<> deferred(const Env& env, const Node& op) {
  co_return env.bind(op, CompletableDeferred<Long>());
}

Task<> complete(const Env& env, const Node& op) {
  const auto target = env.look_up<CompletableDeferred<Long>>(op, "job");
  const bool won = op.has("error") ? target.complete_exceptionally(error_of(op))
                                   : target.complete(env.value(op));
  co_return env.log("complete " + op.text("job") + ' ' + text_of(won));
}

}  // namespace

OpTable channel_ops() {
  return {
      {"channel", channel},
      {"send", send},
      {"receive", receive},
      {"try_send", try_send},
      {"try_receive", try_receive},
      {"close", close},
      {"cancel_channel", cancel_channel},
      {"for_each", for_each},
      {"select", select_clause},
      {"mutex", make_lock},
      {"semaphore", make_lock},
      {"with_lock", with_lock},
      {"try_with_lock", with_lock},
      {"deferred", deferred},
      {"complete", complete},
  };
}

}  // namespace trace

#include "world.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include <galpi/galpi.hpp>

namespace trace {
namespace {

constexpr Long most_ops = 1'000'000;

const OpTable& all_ops() {
  static const OpTable table = [] {
    OpTable ops = job_ops();
    ops.merge(channel_ops());
    ops.merge(flow_ops());
    return ops;
  }();
  return table;
}

}  // namespace

OpRunner runner_of(const Node& op) {
  const auto runner = all_ops().find(op.op());
  if (runner == all_ops().end()) op.unknown("op");
  return runner->second;
}

void count_op(World& world) {
  if (++world.ops_run > most_ops)
    world.refuse("more than " + std::to_string(most_ops) + " ops ran");
}

void World::refuse(const std::string& fault) const {
  std::fflush(stdout);
  std::fprintf(stderr, "%s: %s\n", place.c_str(), fault.c_str());
  std::_Exit(2);
}

void Env::log(std::string text) const {
  world->trace.push_back({world->scheduler.milliseconds(), who, std::move(text)});
}

Env Env::with_item(Long new_item) const {
  Env inner = *this;
  inner.item = new_item;
  return inner;
}

galpi::Job Env::job(const Node& op) const {
  if (const auto* job = find<galpi::Job>(op, "job")) return *job;
  return deferred(op);
}

galpi::Deferred<Long> Env::deferred(const Node& op) const {
  if (const auto* completable = find<galpi::CompletableDeferred<Long>>(op, "job")) {
    return *completable;
  }
  return look_up<galpi::Deferred<Long>>(op, "job");
}

std::string Env::name_of(const std::exception_ptr& error) const {
  try {
    std::rethrow_exception(error);
  } catch (const ProgramError& named) {
    return named.what();
  } catch (const galpi::Timeout&) {
    return "Timeout";
  } catch (const galpi::ChannelClosed&) {
    return "Closed";
  } catch (const galpi::Abandoned&) {
    return "Abandoned";
  } catch (const InvalidProgram& invalid) {
    world->refuse(invalid.what());
  } catch (...) {
    world->refuse(galpi::describe_error(error));
  }
}

std::string Env::describe(const galpi::Result<>& outcome) const {
  if (outcome.is_failure()) return "failed " + name_of(outcome.error());
  return outcome.is_cancelled() ? "cancelled" : "completed";
}

galpi::Duration length_of(const Node& op) { return std::chrono::milliseconds(op.number("ms")); }

galpi::BufferOverflow overflow_of(const Node& op) {
  const std::string overflow = op.text("overflow", "suspend");
  if (overflow == "suspend") return galpi::BufferOverflow::suspend;
  if (overflow == "drop_oldest") return galpi::BufferOverflow::drop_oldest;
  if (overflow == "drop_latest") return galpi::BufferOverflow::drop_latest;
  op.unknown("overflow");
}

galpi::Task<> run_block(Env env, const Node& owner, const char* key) {
  const BlockRunner runner = env.world->block_runner;
  return runner(std::move(env), owner, key);
}

galpi::Task<> run_block_in_task(Env env, const Node& owner, const char* key) {
  count_op(*env.world);
  try {
    for (const Node& op : owner.block(key)) {
      count_op(*env.world);
      co_await runner_of(op)(env, op);
    }
  } catch (const InvalidProgram& invalid) {
    env.world->refuse(invalid.what());
  }
}

galpi::Context error_handler(const Env& env) {
  return galpi::CoroutineExceptionHandler(
      [env](const galpi::Context& /*context*/, const std::exception_ptr& error) {
        env.log("handled " + env.name_of(error));
      });
}

}  // namespace trace

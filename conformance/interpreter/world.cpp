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
    ops.merge(hot_flow_ops());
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

void World::refuse(const std::string& fault) const {
  std::fflush(stdout);
  std::fprintf(stderr, "%s: %s\n", place_.c_str(), fault.c_str());
  std::_Exit(2);
}

void World::count_op() {
  if (ops_run_.fetch_add(1, std::memory_order_relaxed) >= most_ops) {
    refuse("more than " + std::to_string(most_ops) + " ops ran");
  }
}

Long World::visit(const Node& op) {
  const std::lock_guard lock(mutex_);
  return ++visits_[&op];
}

void World::bind(const std::string& name, std::any target) {
  {
    const std::lock_guard lock(mutex_);
    names_[name].swap(target);
  }
  if (target.has_value()) on_name_lost(target);
}

void World::hold(galpi::Job job) {
  const std::lock_guard lock(mutex_);
  held_.push_back(std::move(job));
}

std::any World::bound_to(const Node& op, std::string_view key) const {
  const std::string& name = op.text(key);
  const std::lock_guard lock(mutex_);
  if (const auto entry = names_.find(name); entry != names_.end()) return entry->second;
  throw UnboundName("unknown " + std::string(key) + " \"" + name + '"');
}

void World::forget_names() {
  std::map<std::string, std::any> forgotten;
  std::vector<galpi::Job> dropped;
  const std::lock_guard lock(mutex_);
  dropped.swap(held_);
  forgotten.swap(names_);
}

Env Env::with_item(Long new_item) const {
  Env inner = *this;
  inner.item = new_item;
  return inner;
}

galpi::Job Env::job(const Node& op) const {
  if (const auto job = find<galpi::Job>(op, "job")) return *job;
  return deferred(op);
}

galpi::Deferred<Long> Env::deferred(const Node& op) const {
  if (const auto completable = find<galpi::CompletableDeferred<Long>>(op, "job")) {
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

galpi::BufferOverflow overflow_of(const Node& op) {
  const std::string overflow = op.text("overflow", "suspend");
  if (overflow == "suspend") return galpi::BufferOverflow::suspend;
  if (overflow == "drop_oldest") return galpi::BufferOverflow::drop_oldest;
  if (overflow == "drop_latest") return galpi::BufferOverflow::drop_latest;
  op.unknown("overflow");
}

galpi::Task<> run_block(Env env, const Node& owner, const char* key) {
  const BlockRunner runner = env.world->block_runner();
  return runner(std::move(env), owner, key);
}

galpi::Task<> run_block_in_task(Env env, const Node& owner, const char* key) {
  env.world->count_op();
  try {
    for (const Node& op : owner.block(key)) {
      env.world->count_op();
      co_await runner_of(op)(env, op);
    }
  } catch (const InvalidProgram& invalid) {
    env.world->refuse(invalid.what());
  }
}

galpi::Task<Long> run_for_value(Env env, const Node& owner) {
  co_await run_block(env, owner);
  co_return env.value(owner);
}

galpi::Context error_handler(const Env& env) {
  return galpi::CoroutineExceptionHandler(
      [env](const galpi::Context& /*context*/, const std::exception_ptr& error) {
        env.log("handled " + env.name_of(error));
      });
}

}  // namespace trace

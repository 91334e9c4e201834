// galpi-trace --fibers: each block is plain code in a fiber. The ops that wait, loop, throw or
// catch do so on the fiber's stack; the rest are tasks that it awaits, whose blocks are fibers
// again.

#include <string>

#include <galpi/fiber.hpp>
#include <galpi/galpi.hpp>

#include "../world.hpp"

namespace trace {
namespace {

using namespace galpi;
using this_fiber::await;

void run_ops(const Env& env, const Node& owner, const char* key = "body");

// These blocks are fibers again, since a whole fiber is one frame to the children that it launches.
void try_catch(const Env& env, const Node& op) {
  try {
    await(run_block(env, op));
  } catch (const std::exception&) {
    env.log("caught " + env.name_of(std::current_exception()));
    await(run_block(env, op, "catch"));
  }
}

void run_op(const Env& env, const Node& op) {
  const std::string& name = op.op();
  if (name == "delay") {
    await(delay(env.length(op)));
  } else if (name == "yield") {
    await(yield());
  } else if (name == "await_cancellation") {
    await(await_cancellation());
  } else if (name == "join") {
    await(env.job(op).join());
    env.log("joined " + op.text("job"));
  } else if (name == "await") {
    const Long result = await(env.deferred(op).await());
    env.log("awaited " + op.text("job") + ' ' + std::to_string(result));
  } else if (name == "throw") {
    throw ProgramError(op.text("error"));
  } else if (name == "try" && op.has("catch") && !op.has("finally")) {
    // An error waits for a fiber's children before it enters its stack, even if it is caught there.
    await(in_fiber([&] { try_catch(env, op); }));
  } else if (name == "repeat") {
    for (Long round = 0; round < op.number("count"); ++round) {
      run_ops(env.with_item(env.item + round), op);
    }
  } else {
    await(runner_of(op)(env, op));
  }
}

void run_ops(const Env& env, const Node& owner, const char* key) {
  env.world->count_op();
  try {
    for (const Node& op : owner.block(key)) {
      env.world->count_op();
      run_op(env, op);
    }
  } catch (const InvalidProgram& invalid) {
    env.world->refuse(invalid.what());
  }
}

}  // namespace

Task<> run_block_in_fiber(Env env, const Node& owner, const char* key) {
  const auto body = [env = std::move(env), &owner, key] { run_ops(env, owner, key); };
  return in_fiber(body);
}

}  // namespace trace

#pragma once

#include <any>
#include <exception>
#include <list>
#include <map>
#include <stdexcept>
#include <string>

#include <galpi/channel/buffer_overflow.hpp>
#include <galpi/core/result.hpp>
#include <galpi/core/task.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/job/deferred.hpp>

#include "program.hpp"
#include "scheduler.hpp"

namespace trace {

/// An error that a program throws by name.
class ProgramError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Line {
  Long time;
  std::string who;
  std::string text;
};

struct Env;

/// A way to do what run_block does.
using BlockRunner = galpi::Task<> (*)(Env env, const Node& owner, const char* key);

galpi::Task<> run_block_in_task(Env env, const Node& owner, const char* key);
/// Defined only where galpi::fiber is built.
galpi::Task<> run_block_in_fiber(Env env, const Node& owner, const char* key);

/// Everything that one run of one program shares.
struct World {
  /// Names the program's place and the fault, and ends the process: coroutines that are stuck
  /// half way cannot be unwound.
  [[noreturn]] void refuse(const std::string& fault) const;

  std::string place;
  BlockRunner block_runner = run_block_in_task;
  Scheduler scheduler;
  std::list<Line> trace;
  std::map<const Node*, Long> visits;
  Long ops_run = 0;
  std::map<std::string, std::any> names;
};

/// What a block inherits from the ops around it.
struct Env {
  void log(std::string text) const;

  [[nodiscard]] Env with_item(Long new_item) const;
  [[nodiscard]] Long value(const Node& op) const { return op.number("value", 0) + item; }

  void bind(const Node& op, std::any target) const {
    world->names[op.text("id")] = std::move(target);
  }

  /// Null if the field `key` names something else.
  template <class T>
  [[nodiscard]] const T* find(const Node& op, std::string_view key) const {
    const auto entry = world->names.find(op.text(key));
    return entry == world->names.end() ? nullptr : std::any_cast<T>(&entry->second);
  }

  template <class T>
  [[nodiscard]] T look_up(const Node& op, std::string_view key) const {
    if (const T* target = find<T>(op, key)) return *target;
    op.unknown(key);
  }

  [[nodiscard]] galpi::Job job(const Node& op) const;
  [[nodiscard]] galpi::Deferred<Long> deferred(const Node& op) const;

  /// The name that traces give `error`.
  [[nodiscard]] std::string name_of(const std::exception_ptr& error) const;
  [[nodiscard]] std::string describe(const galpi::Result<>& outcome) const;

  World* world;
  std::string who;
  Long item = 0;  ///< What FORMAT.md calls `it`.
  galpi::FlowCollector<Long>* collector = nullptr;
};

using OpRunner = galpi::Task<> (*)(const Env& env, const Node& op);
using OpTable = std::map<std::string, OpRunner, std::less<>>;

[[nodiscard]] OpTable job_ops();
[[nodiscard]] OpTable channel_ops();
[[nodiscard]] OpTable flow_ops();

/// The field "ms".
[[nodiscard]] galpi::Duration length_of(const Node& op);

/// The field "overflow".
[[nodiscard]] galpi::BufferOverflow overflow_of(const Node& op);

/// Throws: InvalidProgram if there is no such op.
[[nodiscard]] OpRunner runner_of(const Node& op);

/// Refuses a program that has run too many.
void count_op(World& world);

/// Runs the ops in the field `key` of `owner`, one after another.
galpi::Task<> run_block(Env env, const Node& owner, const char* key = "body");

/// An error handler that logs as `env`.
[[nodiscard]] galpi::Context error_handler(const Env& env);

}  // namespace trace

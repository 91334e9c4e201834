#pragma once

#include <any>
#include <atomic>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <galpi/channel/channel.hpp>
#include <galpi/core/dispatcher.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/core/result.hpp>
#include <galpi/core/task.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/job/deferred.hpp>

#include "program.hpp"

namespace trace {

/// An error that a program throws by name.
class ProgramError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An op names something that no op has bound yet.
class UnboundName : public InvalidProgram {
 public:
  using InvalidProgram::InvalidProgram;
};

struct Env;

/// A way to do what run_block does.
using BlockRunner = galpi::Task<> (*)(Env env, const Node& owner, const char* key);

galpi::Task<> run_block_in_task(Env env, const Node& owner, const char* key);
/// Defined only where galpi::fiber is built.
galpi::Task<> run_block_in_fiber(Env env, const Node& owner, const char* key);

/// Everything that one run of one program shares. A subclass says where it runs.
///
/// Threading: every member is callable from any thread.
class World {
 public:
  World(std::string place, BlockRunner block_runner)
      : place_(std::move(place)), block_runner_(block_runner) {}
  virtual ~World() = default;

  [[nodiscard]] virtual const galpi::Dispatcher& main() const = 0;
  [[nodiscard]] virtual const galpi::Dispatcher& other() const = 0;
  /// The name of the dispatcher that was given the running task.
  [[nodiscard]] virtual std::string running_on() const = 0;
  /// How long that many of a program's milliseconds take.
  [[nodiscard]] virtual galpi::Duration length_of(Long milliseconds) const = 0;
  virtual void log(const std::string& who, std::string text) = 0;

  /// Names the program's place and the fault, and ends the process: coroutines that are stuck
  /// half way cannot be unwound.
  [[noreturn]] void refuse(const std::string& fault) const;

  [[nodiscard]] BlockRunner block_runner() const noexcept { return block_runner_; }

  /// Refuses a program that has run too many.
  void count_op();
  [[nodiscard]] Long ops_run() const noexcept { return ops_run_.load(std::memory_order_relaxed); }

  /// How often `op` has been reached, this time included.
  Long visit(const Node& op);

  void bind(const std::string& name, std::any target);
  /// Keeps a launch's handle even if its name is bound again.
  void hold(galpi::Job job);
  /// Throws: UnboundName.
  [[nodiscard]] std::any bound_to(const Node& op, std::string_view key) const;
  /// What is named may log as it goes, so this comes before the subclass is destroyed.
  void forget_names();

 protected:
  /// No op can name `target` any more, since its name was bound again.
  virtual void on_name_lost(const std::any& /*target*/) {}

 private:
  const std::string place_;
  const BlockRunner block_runner_;
  std::atomic<Long> ops_run_{0};

  mutable std::mutex mutex_;
  std::map<const Node*, Long> visits_;
  std::map<std::string, std::any> names_;
  std::vector<galpi::Job> held_;
};

/// What a block inherits from the ops around it.
struct Env {
  void log(std::string text) const { world->log(who, std::move(text)); }

  [[nodiscard]] Env with_item(Long new_item) const;
  [[nodiscard]] Long value(const Node& op) const { return op.number("value", 0) + item; }

  /// The field "ms".
  [[nodiscard]] galpi::Duration length(const Node& op) const {
    return world->length_of(op.number("ms"));
  }

  void bind(const Node& op, std::any target) const {
    world->bind(op.text("id"), std::move(target));
  }

  /// Empty if the field `key` names something else.
  template <class T>
  [[nodiscard]] std::optional<T> find(const Node& op, std::string_view key) const {
    const std::any named = world->bound_to(op, key);
    const T* const target = std::any_cast<T>(&named);
    return target ? std::optional<T>(*target) : std::nullopt;
  }

  template <class T>
  [[nodiscard]] T look_up(const Node& op, std::string_view key) const {
    if (std::optional<T> target = find<T>(op, key)) return *std::move(target);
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
  const galpi::SendChannel<Long>* producer = nullptr;  ///< Of the channel_flow that it is in.
  std::any note = {};  ///< What the block runner passes down to inner blocks.
};

using OpRunner = galpi::Task<> (*)(const Env& env, const Node& op);
using OpTable = std::map<std::string, OpRunner, std::less<>>;

[[nodiscard]] OpTable job_ops();
[[nodiscard]] OpTable channel_ops();
[[nodiscard]] OpTable flow_ops();
[[nodiscard]] OpTable hot_flow_ops();

/// The field "overflow".
[[nodiscard]] galpi::BufferOverflow overflow_of(const Node& op);

/// Throws: InvalidProgram if there is no such op.
[[nodiscard]] OpRunner runner_of(const Node& op);

/// Runs the ops in the field `key` of `owner`, one after another.
galpi::Task<> run_block(Env env, const Node& owner, const char* key = "body");

/// run_block, and then V: the body of a job.
galpi::Task<Long> run_for_value(Env env, const Node& owner);

/// An error handler that logs as `env`.
[[nodiscard]] galpi::Context error_handler(const Env& env);

}  // namespace trace

#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>
#include <string>

#include "../interpreter/world.hpp"

namespace soak {

using trace::Env;
using trace::Long;
using trace::Node;

struct Setting {
  galpi::Dispatcher main;
  galpi::Dispatcher other;
  std::chrono::nanoseconds millisecond;  ///< How long one of the program's takes.
  /// Watching a job takes a handle and a listener, which would hide a fault of jobs with neither.
  bool watches_jobs;
  /// Whether the program's scopes become owned scopes and nested blocking calls.
  bool blocks;
  /// Whether they become children of nested calls of when_all.
  bool has_groups;
};

/// A run on real threads, which checks what holds in every order. Its counts are relaxed, since
/// ordering them would hide the library's races from ThreadSanitizer.
class WatchedWorld final : public trace::World {
 public:
  WatchedWorld(std::string place, Setting setting);

  [[nodiscard]] const galpi::Dispatcher& main() const override { return setting_.main; }
  [[nodiscard]] const galpi::Dispatcher& other() const override { return setting_.other; }
  [[nodiscard]] std::string running_on() const override { return "a pool"; }
  [[nodiscard]] galpi::Duration length_of(Long milliseconds) const override {
    return milliseconds * setting_.millisecond;
  }
  void log(const std::string& /*who*/, std::string /*text*/) override {}

  [[nodiscard]] Env root_env();

  [[nodiscard]] bool may_loop_for_ever() const noexcept { return ops_run() > 2000; }

  [[nodiscard]] Long blocking_ops() const noexcept { return blocking_ops_.load(); }
  [[nodiscard]] Long groups() const noexcept { return groups_.load(); }

  /// Once the root has completed: every block has ended, and each `finally` has run.
  void check_ended();
  /// Once the pools' threads are gone: each job's callback has run, and nothing is held.
  void check_released();

 private:
  /// Something that must happen exactly once.
  struct Duty {
    const char* what;
    std::atomic<int> times{0};
  };
  struct Note;

  static galpi::Task<> run_block(Env env, const Node& owner, const char* key);

  void on_name_lost(const std::any& target) override;
  trace::OpRunner runner_for(const Node& op);
  Duty& expect(std::deque<Duty>& duties, const char* what);
  void fulfil(Duty& duty) const;
  void check_fulfilled(const std::deque<Duty>& duties);
  void watch(const galpi::Job& job, const galpi::Job& ancestor);

  const Setting setting_;
  std::atomic<int> live_blocks_{0};
  std::atomic<int> live_notes_{0};
  std::atomic<Long> blocking_ops_{0};
  std::atomic<Long> groups_{0};

  std::mutex duties_mutex_;
  std::deque<Duty> cleanups_;
  std::deque<Duty> completions_;
};

}  // namespace soak

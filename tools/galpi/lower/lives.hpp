#pragma once

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "lower/machine.hpp"

namespace galpi::tool {

/// When each object of a machine is alive, and when it is used. Time is the order of the text.
class Lives {
 public:
  explicit Lives(const Machine& machine);

  [[nodiscard]] bool is_used(ObjectId id) const { return !lives_[id].uses.empty(); }
  [[nodiscard]] bool is_alive_at(ObjectId id, unsigned label) const;
  /// Whether it is alive, and no longer being built.
  [[nodiscard]] bool is_complete_at(ObjectId id, unsigned label) const;
  [[nodiscard]] bool is_used_after(ObjectId id, unsigned label) const;
  /// Whether it has to be in the frame while the machine waits there.
  [[nodiscard]] bool is_needed_after(ObjectId id, unsigned label) const;
  [[nodiscard]] bool are_apart(ObjectId one, ObjectId other) const;

  /// For each target, the objects with a destructor that die on the way there, newest first.
  [[nodiscard]] llvm::DenseMap<TargetId, std::vector<ObjectId>> left_behind() const;

 private:
  using Time = unsigned;

  struct Interval {
    Time begin = 0;
    Time end = 0;

    [[nodiscard]] bool contains(Time time) const { return begin < time && time < end; }
  };
  struct Life : Interval {
    Time completed = 0;
    std::vector<Time> uses;
  };

  void scan(const Steps& steps);
  void scan(const Step& current);
  void scan(const Code& code);
  void begin(ObjectId id);
  void use(ObjectId id);

  const Machine* machine_;
  Time now_ = 0;
  std::vector<Life> lives_;
  std::vector<Time> labels_;
  std::vector<Time> user_labels_;
  std::vector<Interval> loops_;
  llvm::DenseMap<TargetId, std::vector<Time>> jumps_;
  llvm::DenseMap<TargetId, Time> landings_;
};

}  // namespace galpi::tool

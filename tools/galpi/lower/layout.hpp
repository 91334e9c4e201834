#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lower/workspace.hpp"

namespace galpi::tool {

/// Decides, from the marks in a finished state machine, where each object is kept.
class Layout {
 public:
  /// `code` is all of the machine's code, flattened.
  Layout(Workspace& work, llvm::StringRef code);

  /// Part of that code with no marks left.
  [[nodiscard]] std::string render(llvm::StringRef code) const;
  /// The same for a member function of the frame.
  [[nodiscard]] std::string render_in_frame(llvm::StringRef code) const;

  /// The declarations of the frame's slots. Those that are never alive together are in a union.
  [[nodiscard]] std::string frame_slots() const;
  /// What the resume function begins with: its own slots, and a name for each variable.
  [[nodiscard]] std::string locals() const;

  /// Fills in what each label saves, and the size of the frame.
  void describe(unsigned captured_pointers) const;

 private:
  struct Life {
    unsigned begin = 0;
    unsigned end = 0;
    std::vector<unsigned> uses;
    bool is_in_frame = false;

    [[nodiscard]] bool contains(unsigned time) const { return begin < time && time < end; }
  };
  struct Interval {
    unsigned begin = 0;
    unsigned end = 0;
  };

  void scan(llvm::StringRef code);
  [[nodiscard]] bool is_needed_after(ObjectId id, unsigned time) const;
  void share_storage();
  [[nodiscard]] std::string slot(ObjectId id) const;
  [[nodiscard]] std::string slot_declaration(ObjectId id) const;
  [[nodiscard]] std::string left_behind(unsigned target) const;
  [[nodiscard]] bool has_own_name(ObjectId id) const;
  [[nodiscard]] std::uint64_t size_of(ObjectId id) const;
  [[nodiscard]] std::uint64_t alignment_of(ObjectId id) const;

  Workspace* work_;
  std::vector<Life> lives_;
  std::vector<unsigned> suspensions_;
  std::vector<unsigned> user_labels_;
  std::vector<Interval> loops_;
  llvm::DenseMap<unsigned, std::vector<unsigned>> jumps_;
  llvm::DenseMap<unsigned, unsigned> targets_;
  std::vector<std::vector<ObjectId>> unions_;
};

}  // namespace galpi::tool

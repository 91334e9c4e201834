#pragma once

#include <llvm/Support/JSON.h>

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "explain/explanation.hpp"

namespace galpi::tool {

/// One run of a watched program, as steps that a person can follow. docs/explain.md has the
/// meaning of each field.
struct Recording {
  using FrameId = std::size_t;

  struct Frame {
    std::string name;
    std::optional<std::size_t> coroutine;  ///< None if --function left it out.
    std::optional<FrameId> creator;
  };

  struct Step {
    llvm::StringRef kind;
    FrameId frame = 0;
    unsigned thread = 0;
    std::optional<unsigned> label{};
    llvm::StringRef how{};
    std::optional<FrameId> by{};
    std::optional<FrameId> after{};
    bool returns = false;
    std::vector<std::pair<std::string, std::string>> values{};
  };

  std::vector<Frame> frames;
  std::vector<Step> steps;
  std::size_t max_events = 0;
  bool is_cut = false;
  std::string ending;  ///< It follows "the program".
  bool succeeded = false;
};

/// The size of the file, all zeros at first, in which a program can record so many events.
std::size_t recording_size(std::size_t max_events);

/// Reads that file. Frames are named from `all`, but only those of `shown` have steps.
Recording read_recording(llvm::StringRef contents, llvm::ArrayRef<Explanation> all,
                         llvm::ArrayRef<Explanation> shown);

llvm::json::Object to_json(const Recording& recording);

}  // namespace galpi::tool

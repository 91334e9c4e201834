#pragma once

#include <llvm/Support/Error.h>

#include <string>
#include <vector>

#include "driver/build_command.hpp"
#include "explain/collection.hpp"
#include "explain/recording.hpp"
#include "explain/runtime_files.hpp"
#include "lower/lowered_source.hpp"

namespace galpi::tool {

/// A program whose lowered coroutines report to the recorder. It is built in a temporary folder,
/// which goes with it.
class WatchedProgram {
 public:
  struct RunOptions {
    std::vector<std::string> arguments;
    std::size_t max_events = 0;
    unsigned seconds = 0;                 ///< After so many it is killed. 0 is no limit.
    bool leaves_standard_output = false;  ///< Then what it prints there goes to standard error.
  };

  WatchedProgram() = default;
  WatchedProgram(const WatchedProgram&) = delete;
  WatchedProgram& operator=(const WatchedProgram&) = delete;
  WatchedProgram(WatchedProgram&&) = delete;
  WatchedProgram& operator=(WatchedProgram&&) = delete;
  ~WatchedProgram();

  /// Lowers each input, and adds its coroutines to `coroutines`.
  Status lower(const Inputs& inputs, Collection& coroutines);
  /// Compiles each with its own command, and links with that of the first.
  llvm::Error build(llvm::ArrayRef<std::string> link_flags);

  /// Runs it in the current folder, with the command's own streams. However it ends, there is a
  /// recording. `all` and `shown` are as for read_recording().
  llvm::Expected<Recording> run(const RunOptions& options, llvm::ArrayRef<Explanation> all,
                                llvm::ArrayRef<Explanation> shown) const;

 private:
  struct Source {
    BuildCommand command;  ///< Of the file as it was written.
    LoweredSource lowered;
  };

  [[nodiscard]] std::string path(const llvm::Twine& name) const {
    return (folder_ + "/" + name).str();
  }
  llvm::Error write_recorder() const;

  std::string folder_;
  std::string executable_;
  std::vector<Source> sources_;
  RuntimeFiles runtime_;
};

}  // namespace galpi::tool

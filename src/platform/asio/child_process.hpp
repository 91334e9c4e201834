#pragma once

#include <array>
#include <string>
#include <vector>

#include "descriptors.hpp"

namespace galpi::detail {

/// All that is needed to start a program.
struct ProgramStart {
  std::vector<std::string> arguments;    ///< The first is the program.
  std::vector<std::string> environment;  ///< Each is NAME=VALUE.
  std::string search_path;               ///< As in PATH.
  std::string directory;                 ///< Empty for this process's.
  bool has_own_group = true;
  std::array<int, 3> streams{};  ///< Descriptors above 2, for its standard ones.
};

/// This process's, as NAME=VALUE.
[[nodiscard]] std::vector<std::string> current_environment();

/// As make_pipe(), with an error that names the program.
[[nodiscard]] Pipe make_pipe_for(const std::string& program);

/// A child of this process. Until it is reaped its number stays taken, so no signal can go astray.
///
/// Threading: the const members are callable from any thread.
class ChildProcess {
 public:
  struct Exit {
    int code;
    int signal;
  };

  /// Throws: std::system_error, which names the program.
  explicit ChildProcess(ProgramStart start);
  ChildProcess(const ChildProcess&) = delete;
  /// Kills and reaps a child that is left, which blocks.
  ~ChildProcess();

  [[nodiscard]] int id() const noexcept { return id_; }

  /// Readable once the child has exited. Negative where the system has no such descriptor.
  [[nodiscard]] int exit_descriptor() const noexcept { return exit_descriptor_.get(); }

  [[nodiscard]] bool has_exited() const noexcept;
  [[nodiscard]] bool is_reaped() const noexcept { return id_ < 0; }

  // These two reach its whole group, if it has its own.
  void ask_to_end() const noexcept;
  void force_to_end() const noexcept;

  /// Blocks unless it has exited.
  ///
  /// Throws: std::system_error if somebody else has reaped it.
  Exit reap();

 private:
  void send(int signal) const noexcept;

  int id_ = -1;
  bool has_own_group_;
  UniqueDescriptor exit_descriptor_;
};

}  // namespace galpi::detail

#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/core/duration.hpp>
#include <galpi/core/task.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {

template <class T>
concept CommandText =
    std::convertible_to<T, std::string> || std::convertible_to<T, std::string_view>;

struct CommandSettings {
  std::vector<std::string> arguments;
  std::string input;
  std::string directory;
  std::map<std::string, std::optional<std::string>> environment;  // Without a value: unset.
  bool inherits_environment = true;
  bool merges_errors = false;
  bool has_own_group = true;
  std::size_t output_limit = std::size_t{64} << 20U;
  Duration grace = std::chrono::seconds(5);
};

}  // namespace detail

/// A program with its arguments, and how to run it. No shell is involved: each argument reaches the
/// program as it is. A name without a slash is looked for in the command's own PATH, or else in
/// this process's. A relative path starts from the command's directory().
class Command {
 public:
  template <detail::CommandText Program, detail::CommandText... Arguments>
  explicit Command(Program&& program, Arguments&&... arguments)
      : Command(std::vector<std::string>{std::string(std::forward<Program>(program)),
                                         std::string(std::forward<Arguments>(arguments))...}) {}

  /// The first element is the program.
  explicit Command(std::vector<std::string> arguments) {
    settings_.arguments = std::move(arguments);
  }

  Command(std::initializer_list<std::string_view> arguments)
      : Command(std::vector<std::string>(arguments.begin(), arguments.end())) {}

  /// Adds an argument.
  template <detail::CommandText Text>
  Command& argument(Text&& text) {
    settings_.arguments.emplace_back(std::forward<Text>(text));
    return *this;
  }

  /// What its standard input gives, which is nothing by default. It need not read it all.
  template <detail::CommandText Text>
  Command& input(Text&& bytes) {
    settings_.input = std::string(std::forward<Text>(bytes));
    return *this;
  }

  /// Its working directory, in place of this process's.
  template <detail::CommandText Text>
  Command& directory(Text&& path) {
    settings_.directory = std::string(std::forward<Text>(path));
    return *this;
  }

  /// Sets a variable of its environment, or removes it if `value` is std::nullopt.
  Command& environment(std::string_view name, std::optional<std::string> value) {
    settings_.environment[std::string(name)] = std::move(value);
    return *this;
  }
  template <detail::CommandText Text>
  Command& environment(std::string_view name, Text&& value) {
    return environment(name, std::optional<std::string>(std::forward<Text>(value)));
  }

  /// Gives it only the variables from environment(), and none of this process's.
  Command& clean_environment() {
    settings_.inherits_environment = false;
    return *this;
  }

  /// Makes its standard error part of its standard output, as `2>&1` does.
  Command& merge_errors() {
    settings_.merges_errors = true;
    return *this;
  }

  /// The most bytes that are kept of each stream, or of one line. The default is 64 MiB.
  Command& output_limit(std::size_t bytes) {
    settings_.output_limit = bytes;
    return *this;
  }

  /// The time between SIGTERM and SIGKILL when it has to be stopped. The default is 5 s.
  Command& grace(Duration time) {
    settings_.grace = time;
    return *this;
  }

  /// Leaves it in this process's group, where it can use the terminal and gets Ctrl-C. Stopping it
  /// then no longer reaches the programs that it has started.
  Command& share_process_group() {
    settings_.has_own_group = false;
    return *this;
  }

 private:
  friend const detail::CommandSettings& settings_of(const Command& command) noexcept {
    return command.settings_;
  }

  detail::CommandSettings settings_;
};

namespace detail {

template <class... Parts>
concept CommandParts = (!std::same_as<std::remove_cvref_t<Parts>, Command> && ...) &&
                       std::constructible_from<Command, Parts...>;

}  // namespace detail

/// How a program has ended, and what it wrote.
struct GALPI_API ProcessResult {
  std::string program;
  int exit_code = 0;  ///< If a signal ended it, 128 plus that signal, as in a shell.
  int signal = 0;     ///< The signal that ended it, or 0.
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const noexcept { return exit_code == 0; }

  /// Throws: ProcessFailed unless it has succeeded().
  void throw_if_failed() const;
};

/// A program has not succeeded. The message says how it ended, with the end of its standard error.
class GALPI_EXCEPTION ProcessFailed : public std::runtime_error {
 public:
  ProcessFailed(const std::string& what, ProcessResult result)
      : std::runtime_error(what), result_(std::make_shared<ProcessResult>(std::move(result))) {}

  [[nodiscard]] const ProcessResult& result() const noexcept { return *result_; }

 private:
  std::shared_ptr<const ProcessResult> result_;
};

/// A program wrote more than Command::output_limit(), and has been stopped.
class GALPI_EXCEPTION OutputLimitExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs a program, and gives its result once it has exited, whatever its exit code. It inherits no
/// descriptor but its three streams. Programs that it leaves running are not waited for.
///
/// Cancellation: checks first. Later it sends SIGTERM to the program and those that it has started,
///   and SIGKILL once they have ended or the grace is over. The caller unwinds when the program has
///   been reaped. An error of this call stops it in the same way.
/// Threading: callable on any dispatcher. It waits as wait_readable() does, and keeps no thread.
///   It yields before it starts the program, except in virtual time.
/// Throws: std::system_error if the program is not found or cannot be started, as when descriptors
///   have run out; OutputLimitExceeded; std::invalid_argument if there is no program, or a text of
///   the command holds a NUL.
[[nodiscard]] GALPI_API Task<ProcessResult> run_process(Command command);

/// Short for `run_process(Command(parts...))`.
template <class... Parts>
  requires detail::CommandParts<Parts...>
[[nodiscard]] Task<ProcessResult> run_process(Parts&&... parts) {
  return run_process(Command(std::forward<Parts>(parts)...));
}

/// A flow that runs the program for each collection, and gives its standard output in pieces, as
/// that comes. There is no limit on the total. A slow collector holds the program up.
///
/// Cancellation: as run_process(). So is a collector that throws or wants no more.
/// Throws: as run_process(), and ProcessFailed after the last piece unless the program succeeded.
///   That has the last 64 KiB of its standard error.
[[nodiscard]] GALPI_API Flow<std::string> process_output(Command command);

/// Short for `process_output(Command(parts...))`.
template <class... Parts>
  requires detail::CommandParts<Parts...>
[[nodiscard]] Flow<std::string> process_output(Parts&&... parts) {
  return process_output(Command(std::forward<Parts>(parts)...));
}

/// As process_output(), but gives each line, without its '\n'.
[[nodiscard]] GALPI_API Flow<std::string> process_lines(Command command);

/// Short for `process_lines(Command(parts...))`.
template <class... Parts>
  requires detail::CommandParts<Parts...>
[[nodiscard]] Flow<std::string> process_lines(Parts&&... parts) {
  return process_lines(Command(std::forward<Parts>(parts)...));
}

}  // namespace galpi

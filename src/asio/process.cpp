#include <galpi/asio/process.hpp>

#include <algorithm>
#include <array>
#include <chrono>
#include <functional>
#include <string_view>

#include <galpi/core/dispatcher.hpp>
#include <galpi/flow/sources.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/job/try_finally.hpp>
#include <galpi/select/race.hpp>
#include <galpi/time/delay.hpp>
#include <galpi/time/timeout.hpp>

#include "descriptor_wait.hpp"
#include "platform/asio/child_process.hpp"

namespace galpi {
namespace {

using detail::CommandSettings;
using detail::IoDirection;

constexpr std::size_t most_streamed_errors = std::size_t{64} << 10U;
constexpr std::size_t most_errors_in_message = 1000;

void refuse_nul(const std::string& text, const char* what) {
  if (text.find('\0') == std::string::npos) return;
  throw std::invalid_argument(std::string(what) + " of a Command cannot hold a NUL");
}

void validate(const CommandSettings& command) {
  if (command.arguments.empty() || command.arguments.front().empty()) {
    throw std::invalid_argument("a Command needs the name of a program");
  }
  for (const std::string& argument : command.arguments) refuse_nul(argument, "an argument");
  refuse_nul(command.directory, "the directory");
  for (const auto& [name, value] : command.environment) {
    refuse_nul(name + value.value_or(""), "the environment");
    if (name.empty() || name.find('=') != std::string::npos) {
      throw std::invalid_argument("'" + name + "' is no name for a variable of an environment");
    }
  }
}

detail::ProgramStart start_of(const CommandSettings& command, std::array<int, 3> streams) {
  detail::ProgramStart start{.arguments = command.arguments,
                             .environment = {},
                             .search_path = "/usr/local/bin:/usr/bin:/bin",
                             .directory = command.directory,
                             .has_own_group = command.has_own_group,
                             .streams = streams};
  for (std::string& variable : detail::current_environment()) {
    const std::string name = variable.substr(0, variable.find('='));
    if (variable.starts_with("PATH=")) start.search_path = variable.substr(name.size() + 1);
    if (command.inherits_environment && !command.environment.contains(name)) {
      start.environment.push_back(std::move(variable));
    }
  }
  for (const auto& [name, value] : command.environment) {
    if (!value) continue;
    if (name == "PATH") start.search_path = *value;
    start.environment.push_back(name + '=' + *value);
  }
  return start;
}

/// Adds `piece` to `kept`, within the command's limit.
void keep(std::string& kept, std::string_view piece, const CommandSettings& command,
          const char* where) {
  if (piece.size() > command.output_limit - kept.size()) {
    throw OutputLimitExceeded("'" + command.arguments.front() + "' wrote more than " +
                              std::to_string(command.output_limit) + " bytes " + where +
                              ". Raise Command::output_limit(), or collect process_output()");
  }
  kept += piece;
}

// Never inlined, since a coroutine that changes threads would keep the old one's count.
GALPI_NOINLINE unsigned count_starts(unsigned more) noexcept {
  static constinit thread_local unsigned on_this_thread = 0;
  return on_this_thread += more;
}

// A start holds the thread for a millisecond or so. Of the callers that are queued together, one
// starts its program and the others queue again, so other work waits for one start and not for all.
// A lock would do that too, but would be held by a queued caller while its thread is blocked.
Task<> wait_for_turn_to_start() {
  constexpr int most_rounds = 1000;
  const Context context = co_await current_context();
  if (context.executor()->timers().is_virtual()) co_return;
  for (int round = 0; round < most_rounds; ++round) {
    const unsigned starts_before = count_starts(0);
    co_await yield();
    if (count_starts(0) == starts_before) break;
  }
  count_starts(1);
}

/// One run of a program.
class ProgramRun {
 public:
  using Sink = std::function<Task<>(std::string)>;

  explicit ProgramRun(const CommandSettings& command)
      : command_(command),
        child_(start_of(command, {input_.read_end.get(), output_.write_end.get(),
                                  (command.merges_errors ? output_ : errors_).write_end.get()})) {
    // Otherwise the read end stays open while there is input, so that no write can raise SIGPIPE.
    if (command.input.empty()) input_ = {};
    output_.write_end = {};
    errors_.write_end = {};
    for (const auto* end : {&input_.write_end, &output_.read_end, &errors_.read_end}) {
      if (*end) detail::make_nonblocking(end->get());
    }
    const std::string name =
        "process " + std::to_string(child_.id()) + " (" + command.arguments.front() + ")";
    for_exit_ = name + " to exit";
    for_input_ = name + " to read its input";
    for_end_of_file_ = name + " and its children to close their output";
  }

  /// Gives a result without the two streams. `on_output` runs in the calling coroutine.
  Task<ProcessResult> finish(const Sink& on_output, const Sink& on_errors) {
    const auto converse = [&](Scope& scope) -> Task<> {
      scope.launch(feed());
      scope.launch(pump(errors_, on_errors, Until::exit));
      co_await pump(output_, on_output, Until::exit);
      co_await exited();
    };
    const auto clean_up = [this](const Result<>& outcome) -> Task<> {
      if (!outcome.is_success()) co_await stop();
    };
    co_await try_finally(converse, clean_up);
    const auto exit = child_.reap();
    ProcessResult result;
    result.program = command_.arguments.front();
    result.exit_code = exit.code;
    result.signal = exit.signal;
    co_return result;
  }

 private:
  /// Where reading ends, if programs that the child has started keep a pipe open.
  enum class Until : std::uint8_t { exit, end_of_file };

  Task<> wait_for(int fd, IoDirection direction, const std::string& purpose) const {
    return detail::wait_for_own_descriptor(fd, direction, purpose, phase_began_);
  }

  Task<> exited() const {
    if (child_.exit_descriptor() >= 0) {
      co_await wait_for(child_.exit_descriptor(), IoDirection::read, for_exit_);
    }
    // Without such a descriptor it has to ask, since SIGCHLD is the application's.
    constexpr std::chrono::microseconds longest_pause{20'000};
    std::chrono::microseconds pause{200};
    for (; !child_.has_exited(); pause = std::min(2 * pause, longest_pause)) co_await delay(pause);
  }

  Task<> feed() {
    const int fd = input_.write_end.get();
    std::string_view rest = command_.input;
    while (!rest.empty() && !child_.has_exited()) {
      rest.remove_prefix(detail::write_some(fd, rest));
      if (rest.empty()) break;
      co_await race(wait_for(fd, IoDirection::write, for_input_), exited());
    }
    input_ = {};
  }

  Task<> pump(const detail::Pipe& stream, const Sink& sink, Until until) const {
    const int fd = stream.read_end.get();
    if (fd < 0) co_return;
    // Once the child has exited, all that it wrote is in the pipe.
    for (bool is_last = false; !is_last;) {
      co_await ensure_active();
      is_last = until == Until::exit && child_.has_exited();
      std::optional<std::string> piece = detail::read_available(fd);
      if (!piece) break;
      if (!piece->empty()) {
        co_await sink(std::move(*piece));
      } else if (until == Until::end_of_file) {
        co_await wait_for(fd, IoDirection::read, for_end_of_file_);
      } else if (!is_last) {
        co_await race(wait_for(fd, IoDirection::read, for_exit_), exited());
      }
    }
  }

  // A wrapper script dies at once, while the program that it ran may still be cleaning up. That one
  // holds the pipes, so the grace lasts until they close.
  Task<> stop() {
    child_.ask_to_end();
    phase_began_ = std::chrono::steady_clock::now();
    const Until until = command_.has_own_group ? Until::end_of_file : Until::exit;
    const Sink discard = [](const std::string& /*piece*/) -> Task<> { co_return; };
    const auto wind_down = [&](Scope& scope) {
      scope.launch(pump(output_, discard, until));
      scope.launch(pump(errors_, discard, until));
      return exited();
    };
    const Context context = co_await current_context();
    if (context.executor()->timers().is_virtual()) {
      // A program needs real time to clean up, and unconfined() keeps that even in a test.
      co_await race(wind_down, with_context(dispatchers::unconfined(), delay(command_.grace)));
    } else {
      static_cast<void>(co_await with_timeout_or_null(command_.grace, wind_down));
    }
    child_.force_to_end();
    phase_began_ = std::chrono::steady_clock::now();
    co_await exited();
  }

  const CommandSettings& command_;
  detail::Pipe input_ = detail::make_pipe_for(command_.arguments.front());
  detail::Pipe output_ = detail::make_pipe_for(command_.arguments.front());
  detail::Pipe errors_ =
      command_.merges_errors ? detail::Pipe() : detail::make_pipe_for(command_.arguments.front());
  detail::ChildProcess child_;  // Its destructor reaps one that stop() has ended.
  std::string for_exit_, for_input_, for_end_of_file_;
  // A test's clock gives the program real time to run, and again to end after each signal.
  Instant phase_began_ = std::chrono::steady_clock::now();
};

Task<ProcessResult> run_program(const CommandSettings& command, const ProgramRun::Sink& on_output,
                                const ProgramRun::Sink& on_errors) {
  co_await ensure_active();
  validate(command);
  co_await wait_for_turn_to_start();
  ProgramRun run(command);
  co_return co_await run.finish(on_output, on_errors);
}

/// Gives a result with only the end of the program's standard error.
Task<ProcessResult> stream_program(const CommandSettings& command,
                                   const ProgramRun::Sink& on_output) {
  std::string errors;
  const ProgramRun::Sink on_errors = [&](std::string piece) -> Task<> {
    errors += piece;
    errors.erase(0, errors.size() - std::min(errors.size(), most_streamed_errors));
    co_return;
  };
  ProcessResult result = co_await run_program(command, on_output, on_errors);
  result.errors = std::move(errors);
  co_return result;
}

}  // namespace

void ProcessResult::throw_if_failed() const {
  if (succeeded()) return;
  std::string what = "'" + program + "' " +
                     (signal != 0 ? "was ended by signal " + std::to_string(signal)
                                  : "exited with code " + std::to_string(exit_code));
  const std::size_t end = errors.find_last_not_of(" \r\n") + 1;
  const std::size_t size = std::min(end, most_errors_in_message);
  if (size > 0) what += ": " + errors.substr(end - size, size);
  throw ProcessFailed(what, *this);
}

Task<ProcessResult> run_process(Command command) {
  const CommandSettings& settings = settings_of(command);
  const auto into = [&](std::string& kept, const char* where) -> ProgramRun::Sink {
    return [&kept, &settings, where](std::string piece) -> Task<> {
      keep(kept, piece, settings, where);
      co_return;
    };
  };
  std::string output;
  std::string errors;
  const auto on_output = into(output, "to its standard output");
  const auto on_errors = into(errors, "to its standard error");
  ProcessResult result = co_await run_program(settings, on_output, on_errors);
  result.output = std::move(output);
  result.errors = std::move(errors);
  co_return result;
}

Flow<std::string> process_output(Command command) {
  return flow<std::string>(
      [command = std::move(command)](FlowCollector<std::string>& out) -> Task<> {
        const ProgramRun::Sink emit = [&](std::string piece) -> Task<> {
          co_await out.emit(std::move(piece));
        };
        const ProcessResult result = co_await stream_program(settings_of(command), emit);
        result.throw_if_failed();
      });
}

Flow<std::string> process_lines(Command command) {
  return flow<std::string>(
      [command = std::move(command)](FlowCollector<std::string>& out) -> Task<> {
        const CommandSettings& settings = settings_of(command);
        std::string line;
        const ProgramRun::Sink split = [&](std::string piece) -> Task<> {
          for (std::string_view rest = piece;;) {
            const std::size_t end = rest.find('\n');
            keep(line, rest.substr(0, end), settings, "in one line");
            if (end == std::string_view::npos) break;
            rest.remove_prefix(end + 1);
            co_await out.emit(std::exchange(line, {}));
          }
        };
        const ProcessResult result = co_await stream_program(settings, split);
        if (!line.empty()) co_await out.emit(std::move(line));
        result.throw_if_failed();
      });
}

}  // namespace galpi

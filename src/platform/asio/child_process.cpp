// Boost.Process's first interface is the one that every supported Boost has without a library to
// link. Its ways of waiting block, or take over SIGCHLD, so it only starts the child.

#include "child_process.hpp"

#include <cerrno>
#include <system_error>

namespace galpi::detail {

Pipe make_pipe_for(const std::string& program) try {
  return make_pipe();
} catch (const std::system_error& error) {
  throw std::system_error(error.code(),
                          "cannot run '" + program + "'" + explain_shortage(error.code().value()));
}

}  // namespace galpi::detail

#ifndef _WIN32

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <sstream>
#include <utility>

#ifdef __linux__
#include <sys/syscall.h>
// A fork() would copy the page tables, and wait for galpi's busy threads to settle.
#define BOOST_POSIX_HAS_VFORK 1
#endif

#define BOOST_PROCESS_USE_STD_FS
#if __has_include(<boost/process/v1/child.hpp>)
#define BOOST_PROCESS_VERSION 1
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/error.hpp>
#else
#include <boost/process/child.hpp>
#include <boost/process/error.hpp>
#endif

namespace galpi::detail {
namespace {

namespace process = boost::process;

[[noreturn]] void throw_cannot_run(int error, const ProgramStart& start,
                                   const std::string& detail = "") {
  throw std::system_error(error, std::generic_category(),
                          "cannot run '" + start.arguments.front() + "'" + detail);
}

std::string hint_at_arguments(const std::string& name) {
  if (name.find_first_of(" \t") == std::string::npos) return "";
  return ". No shell splits the name, so give each argument apart, as in Command(\"ls\", \"-l\")";
}

/// Where this process finds what the child finds at `path`.
std::string seen_from_here(const std::string& path, const ProgramStart& start) {
  return path.starts_with('/') || start.directory.empty() ? path : start.directory + '/' + path;
}

/// The path that the child executes, after it has changed its directory.
std::string find_program(const ProgramStart& start) {
  const std::string& name = start.arguments.front();
  if (name.find('/') != std::string::npos) return name;
  int error = ENOENT;
  std::istringstream folders(start.search_path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = (folder.empty() ? "." : folder) + '/' + name;
    const std::string from_here = seen_from_here(path, start);
    struct stat file = {};
    if (stat(from_here.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    if (access(from_here.c_str(), X_OK) == 0) return path;
    error = EACCES;
  }
  if (error != ENOENT) throw_cannot_run(error, start);
  throw_cannot_run(error, start, ", which is in no folder of PATH" + hint_at_arguments(name));
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// What a child that could not execute its program tells its parent.
struct StartFailure {
  int error;
  int was_at_directory;
};

[[noreturn]] void throw_start_failure(StartFailure failure, const ProgramStart& start) {
  const std::string& name = start.arguments.front();
  if (failure.was_at_directory) {
    throw std::system_error(
        failure.error, std::generic_category(),
        "cannot enter the working directory '" + start.directory + "' to run '" + name + "'");
  }
  if (failure.error != ENOENT) throw_cannot_run(failure.error, start);
  const bool exists = access(seen_from_here(find_program(start), start).c_str(), F_OK) == 0;
  throw_cannot_run(ENOENT, start,
                   exists ? ", whose interpreter or loader is missing" : hint_at_arguments(name));
}

/// Boost.Process's hooks. Those for the child run in the parent's memory, so they only make system
/// calls.
class ChildSetup : public process::detail::posix::handler_base_ext {
 public:
  ChildSetup(ProgramStart& start, int failure_pipe)
      : start_(start),
        program_(find_program(start)),
        arguments_(pointers_to(start.arguments)),
        environment_(pointers_to(start.environment)),
        failure_pipe_(failure_pipe) {
    sigset_t all;
    sigfillset(&all);  // No handler of the parent's may run in the child.
    pthread_sigmask(SIG_SETMASK, &all, &parents_mask_);
  }
  ChildSetup(const ChildSetup&) = delete;
  ~ChildSetup() { pthread_sigmask(SIG_SETMASK, &parents_mask_, nullptr); }

  template <class Launcher>
  void on_setup(Launcher& launcher) {
    launcher.exe = program_.c_str();
    launcher.cmd_line = arguments_.data();
    launcher.env = environment_.data();
  }

  template <class Launcher>
  void on_fork_error(Launcher& /*launcher*/, const std::error_code& error) const {
    throw_cannot_run(error.value(), start_);
  }

  template <class Launcher>
  void on_exec_setup(Launcher& /*launcher*/) const {
    if (start_.has_own_group && setpgid(0, 0) != 0) fail(errno);
    int standard = 0;
    for (const int stream : start_.streams) {
      if (dup2(stream, standard++) < 0) fail(errno);
    }
    if (!start_.directory.empty() && chdir(start_.directory.c_str()) != 0) fail(errno, true);
    close_others_at_exec();
    reset_signals();
  }

  template <class Launcher>
  void on_exec_error(Launcher& /*launcher*/, const std::error_code& error) const {
    fail(error.value());
  }

 private:
  // Asio's sockets, for one, would be inherited, and stay open for as long as the child runs.
  void close_others_at_exec() const noexcept {
#ifdef SYS_close_range
    constexpr unsigned close_range_cloexec = 4;
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, close_range_cloexec) == 0) return;
#endif
    for (int fd = STDERR_FILENO + 1; fd < descriptor_limit_; ++fd) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }

  // A service may ignore or block SIGPIPE and SIGTERM, on which programs count.
  static void reset_signals() noexcept {
    for (int number = 1; number < NSIG; ++number) {
      struct sigaction action = {};
      if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_DFL) continue;
      if (action.sa_handler == SIG_IGN && number != SIGPIPE && number != SIGTERM) continue;
      action = {};
      action.sa_handler = SIG_DFL;
      sigaction(number, &action, nullptr);
    }
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
  }

  [[noreturn]] void fail(int error, bool was_at_directory = false) const noexcept {
    const StartFailure failure{.error = error, .was_at_directory = was_at_directory ? 1 : 0};
    [[maybe_unused]] const auto written = write(failure_pipe_, &failure, sizeof failure);
    _exit(EXIT_FAILURE);
  }

  const ProgramStart& start_;
  std::string program_;
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
  int failure_pipe_;
  long descriptor_limit_ = std::min(sysconf(_SC_OPEN_MAX), 1L << 20U);
  sigset_t parents_mask_{};
};

int launch(ProgramStart& start, int failure_pipe) {
  ChildSetup setup(start, failure_pipe);
  // Boost's own report of a failure can leave a zombie, so ChildSetup makes that.
#ifdef BOOST_POSIX_HAS_VFORK
  constexpr process::detail::posix::use_vfork_ use_vfork;
  process::child child(setup, process::ignore_error, use_vfork);
#else
  process::child child(setup, process::ignore_error);
#endif
  child.detach();
  return child.id();
}

enum class ChildState : std::uint8_t { running, exited, reaped_by_another };

ChildState state_of(int id) noexcept {
  siginfo_t info = {};
  if (waitid(P_PID, static_cast<id_t>(id), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
    return ChildState::reaped_by_another;
  }
  return info.si_pid == 0 ? ChildState::running : ChildState::exited;
}

bool wait_for_status(int id, int& status) noexcept {
  while (waitpid(id, &status, 0) < 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

}  // namespace

std::vector<std::string> current_environment() {
  std::vector<std::string> variables;
  for (char* const* entry = environ; entry && *entry; ++entry) variables.emplace_back(*entry);
  return variables;
}

ChildProcess::ChildProcess(ProgramStart start) : has_own_group_(start.has_own_group) {
  Pipe failures = make_pipe_for(start.arguments.front());
  id_ = launch(start, failures.write_end.get());
  failures.write_end = {};

  StartFailure failure{};
  ssize_t size = 0;
  do {
    size = read(failures.read_end.get(), &failure, sizeof failure);
  } while (size < 0 && errno == EINTR);
  if (size > 0) {
    int status = 0;
    wait_for_status(id_, status);
    throw_start_failure(failure, start);
  }
  failures.read_end = {};
#ifdef SYS_pidfd_open
  exit_descriptor_ = UniqueDescriptor(static_cast<int>(syscall(SYS_pidfd_open, id_, 0)));
#endif
}

ChildProcess::~ChildProcess() {
  if (is_reaped()) return;
  force_to_end();
  int status = 0;
  wait_for_status(id_, status);
}

bool ChildProcess::has_exited() const noexcept { return state_of(id_) != ChildState::running; }

void ChildProcess::ask_to_end() const noexcept {
  send(SIGTERM);
  send(SIGCONT);  // One that is stopped would not see it.
}

void ChildProcess::force_to_end() const noexcept { send(SIGKILL); }

void ChildProcess::send(int signal) const noexcept {
  if (state_of(id_) == ChildState::reaped_by_another) return;
  if (has_own_group_) kill(-id_, signal);
  if (!has_own_group_ || getpgid(id_) != id_) kill(id_, signal);  // It may have left its group.
}

ChildProcess::Exit ChildProcess::reap() {
  int status = 0;
  if (!wait_for_status(std::exchange(id_, -1), status)) {
    throw std::system_error(ECHILD, std::generic_category(),
                            "a program's exit status is lost, since this process ignores SIGCHLD "
                            "or waits for children that are not its own to wait for");
  }
  constexpr int code_of_signal_0 = 128;
  if (!WIFSIGNALED(status)) return {.code = WEXITSTATUS(status), .signal = 0};
  return {.code = code_of_signal_0 + WTERMSIG(status), .signal = WTERMSIG(status)};
}

}  // namespace galpi::detail

#else

namespace galpi::detail {

std::vector<std::string> current_environment() { return {}; }

ChildProcess::ChildProcess(ProgramStart start) : has_own_group_(start.has_own_group) {
  throw std::system_error(std::make_error_code(std::errc::not_supported),
                          "galpi runs programs only on POSIX systems");
}

ChildProcess::~ChildProcess() = default;

bool ChildProcess::has_exited() const noexcept { return true; }

void ChildProcess::ask_to_end() const noexcept {}

void ChildProcess::force_to_end() const noexcept {}

ChildProcess::Exit ChildProcess::reap() { return {}; }

}  // namespace galpi::detail

#endif

#include "descriptors.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>
#include <system_error>

#ifndef _WIN32
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace galpi::detail {

#ifndef _WIN32

namespace {

[[noreturn]] void throw_cannot_wait(int error, int fd, const char* detail = "") {
  throw std::system_error(error, std::generic_category(),
                          "cannot wait for descriptor " + std::to_string(fd) + detail);
}

[[noreturn]] void throw_last_error(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

pollfd poll_request(int fd, IoDirection direction) noexcept {
  const int events = direction == IoDirection::read ? POLLIN : POLLOUT;
  return {.fd = fd, .events = static_cast<short>(events), .revents = 0};
}

}  // namespace

UniqueDescriptor::~UniqueDescriptor() {
  if (fd_ >= 0) close(fd_);
}

bool is_ready(int fd, IoDirection direction) {
  const bool reads = direction == IoDirection::read;
  pollfd request = poll_request(fd, direction);
  while (poll(&request, 1, 0) < 0) {
    if (errno != EINTR) throw_cannot_wait(errno, fd);
  }
  if (request.revents != 0 && (request.revents & POLLNVAL) == 0) return true;

  // poll() passes over a negative number, and never reports the wrong end of a pipe as ready.
  const int flags = fcntl(fd, F_GETFL);
  if (flags < 0 || request.revents != 0) throw_cannot_wait(EBADF, fd, ", which is not open");
  if ((flags & O_ACCMODE) == (reads ? O_WRONLY : O_RDONLY)) {
    throw_cannot_wait(
        EBADF, fd, reads ? ", which is not open for reading" : ", which is not open for writing");
  }
  return false;
}

bool reports_event(int fd, IoDirection direction) noexcept {
  pollfd request = poll_request(fd, direction);
  return poll(&request, 1, 0) > 0;
}

bool is_same_pipe_or_socket(int fd, int other) noexcept {
  struct stat first = {};
  struct stat second = {};
  if (fstat(fd, &first) != 0 || fstat(other, &second) != 0) return false;
  if (!S_ISFIFO(first.st_mode) && !S_ISSOCK(first.st_mode)) return false;
  return first.st_ino != 0 && first.st_ino == second.st_ino && first.st_dev == second.st_dev;
}

std::string explain_shortage(int error) {
  if (error == ENFILE) return ", since the system has no descriptor left";
  if (error != EMFILE) return "";
  return ", since this process has reached its limit of " + std::to_string(sysconf(_SC_OPEN_MAX)) +
         " descriptors. Do less at once, or raise the limit (ulimit -n)";
}

UniqueDescriptor duplicate(int fd) {
  UniqueDescriptor copy(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!copy) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(),
                            "cannot duplicate descriptor " + std::to_string(fd));
  }
  return copy;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
#ifdef __linux__
  constexpr bool closes_at_exec = true;
  const int failed = pipe2(ends.data(), O_CLOEXEC);
#else
  constexpr bool closes_at_exec = false;
  const int failed = pipe(ends.data());
#endif
  if (failed) throw_last_error("cannot make a pipe");
  Pipe made{.read_end = UniqueDescriptor(ends[0]), .write_end = UniqueDescriptor(ends[1])};
  for (UniqueDescriptor* end : {&made.read_end, &made.write_end}) {
    if (!closes_at_exec || end->get() <= STDERR_FILENO) *end = duplicate(end->get());
  }
  return made;
}

void make_nonblocking(int fd) {
  if (fcntl(fd, F_SETFL, O_NONBLOCK) != 0) throw_last_error("cannot make a pipe non-blocking");
}

std::optional<std::string> read_available(int fd) {
  int available = 0;
  if (ioctl(fd, FIONREAD, &available) != 0) throw_last_error("cannot read from a pipe");
  // Only a read can tell an empty pipe from one that has ended.
  std::string bytes(static_cast<std::size_t>(std::max(available, 1)), '\0');
  const ssize_t size = read(fd, bytes.data(), bytes.size());
  if (size == 0) return std::nullopt;
  if (size < 0 && errno != EAGAIN) throw_last_error("cannot read from a pipe");
  bytes.resize(size < 0 ? 0 : static_cast<std::size_t>(size));
  return bytes;
}

std::size_t write_some(int fd, std::string_view bytes) {
  const ssize_t size = write(fd, bytes.data(), bytes.size());
  if (size < 0 && errno != EAGAIN) throw_last_error("cannot write to a pipe");
  return size < 0 ? 0 : static_cast<std::size_t>(size);
}

#else

namespace {

[[noreturn]] void throw_no_descriptors() {
  throw std::system_error(std::make_error_code(std::errc::not_supported),
                          "this system has no POSIX descriptors");
}

}  // namespace

UniqueDescriptor::~UniqueDescriptor() = default;

bool is_ready(int /*fd*/, IoDirection /*direction*/) { throw_no_descriptors(); }

bool reports_event(int /*fd*/, IoDirection /*direction*/) noexcept { return false; }

bool is_same_pipe_or_socket(int /*fd*/, int /*other*/) noexcept { return false; }

std::string explain_shortage(int /*error*/) { return ""; }

UniqueDescriptor duplicate(int /*fd*/) { throw_no_descriptors(); }

Pipe make_pipe() { throw_no_descriptors(); }

void make_nonblocking(int /*fd*/) { throw_no_descriptors(); }

std::optional<std::string> read_available(int /*fd*/) { throw_no_descriptors(); }

std::size_t write_some(int /*fd*/, std::string_view /*bytes*/) { throw_no_descriptors(); }

#endif

}  // namespace galpi::detail

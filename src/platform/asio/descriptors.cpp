#include "descriptors.hpp"

#include <cerrno>
#include <string>
#include <system_error>

#ifndef _WIN32
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#endif

namespace galpi::detail {

#ifndef _WIN32

namespace {

[[noreturn]] void throw_cannot_wait(int error, int fd, const char* detail = "") {
  throw std::system_error(error, std::generic_category(),
                          "cannot wait for descriptor " + std::to_string(fd) + detail);
}

}  // namespace

UniqueDescriptor::~UniqueDescriptor() {
  if (fd_ >= 0) close(fd_);
}

bool is_ready(int fd, IoDirection direction) {
  const bool reads = direction == IoDirection::read;
  pollfd request{.fd = fd, .events = static_cast<short>(reads ? POLLIN : POLLOUT), .revents = 0};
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

UniqueDescriptor duplicate(int fd) {
  UniqueDescriptor copy(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!copy) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(),
                            "cannot duplicate descriptor " + std::to_string(fd));
  }
  return copy;
}

long this_process() noexcept { return getpid(); }

#else

namespace {

[[noreturn]] void throw_no_descriptors() {
  throw std::system_error(std::make_error_code(std::errc::not_supported),
                          "this system has no POSIX descriptors to wait for");
}

}  // namespace

UniqueDescriptor::~UniqueDescriptor() = default;

bool is_ready(int /*fd*/, IoDirection /*direction*/) { throw_no_descriptors(); }

UniqueDescriptor duplicate(int /*fd*/) { throw_no_descriptors(); }

long this_process() noexcept { return 1; }

#endif

}  // namespace galpi::detail

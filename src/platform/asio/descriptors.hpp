#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

// POSIX descriptors. On Windows, whatever can throw reports that it is not supported.

namespace galpi::detail {

enum class IoDirection : std::uint8_t { read, write };

/// Owns a descriptor, or none.
class UniqueDescriptor {
 public:
  UniqueDescriptor() = default;
  explicit UniqueDescriptor(int fd) noexcept : fd_(fd) {}
  UniqueDescriptor(UniqueDescriptor&& other) noexcept : fd_(other.release()) {}
  UniqueDescriptor& operator=(UniqueDescriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~UniqueDescriptor();

  explicit operator bool() const noexcept { return fd_ >= 0; }
  [[nodiscard]] int get() const noexcept { return fd_; }
  int release() noexcept { return std::exchange(fd_, -1); }

 private:
  int fd_ = -1;
};

/// True if a read or write would not block.
///
/// Throws: std::system_error if `fd` is not open in that direction.
[[nodiscard]] bool is_ready(int fd, IoDirection direction);

/// The same for a descriptor that is known to be open, and false if it cannot be asked.
[[nodiscard]] bool reports_event(int fd, IoDirection direction) noexcept;

/// False for all other files, which cannot be told apart: every eventfd has the same inode.
[[nodiscard]] bool is_same_pipe_or_socket(int fd, int other) noexcept;

/// A clause for the end of a message, if `error` means that descriptors have run out. Else empty.
[[nodiscard]] std::string explain_shortage(int error);

/// A copy above the standard streams, which programs that this one starts do not inherit.
///
/// Throws: std::system_error.
[[nodiscard]] UniqueDescriptor duplicate(int fd);

struct Pipe {
  UniqueDescriptor read_end;
  UniqueDescriptor write_end;
};

// The next four throw std::system_error.

/// Both ends are as duplicate() makes them.
[[nodiscard]] Pipe make_pipe();

void make_nonblocking(int fd);

/// All that a non-blocking pipe holds now, which may be nothing; std::nullopt at its end.
[[nodiscard]] std::optional<std::string> read_available(int fd);

/// Gives how many bytes a non-blocking pipe has taken.
[[nodiscard]] std::size_t write_some(int fd, std::string_view bytes);

}  // namespace galpi::detail

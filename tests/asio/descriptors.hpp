#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include <galpi/galpi.hpp>

#include "support/runtime_test.hpp"

namespace galpi::testing_support {

/// How many of the first descriptors are open.
inline int count_open_now() {
  int count = 0;
  for (int fd = 0; fd < 1024; ++fd) count += fcntl(fd, F_GETFD) >= 0 ? 1 : 0;
  return count;
}

/// The same, once galpi has given up its own.
inline int count_descriptors() {
  shutdown();
  return count_open_now();
}

/// While it lives, the process can open only `spare` more descriptors. UBSan needs two to check a
/// type that it has not yet seen, so run the same code, and a failure of it, beforehand.
class DescriptorShortage {
 public:
  explicit DescriptorShortage(int spare) {
    try {
      throw std::system_error(EMFILE, std::generic_category());
    } catch (const std::system_error& error) {
      EXPECT_EQ(error.code().value(), EMFILE);  // Shows UBSan that type.
    }
    EXPECT_EQ(getrlimit(RLIMIT_NOFILE, &before_), 0);
    int end = 0;
    while (spare > 0) spare -= fcntl(end++, F_GETFD) < 0 ? 1 : 0;
    while (fcntl(end, F_GETFD) >= 0) ++end;
    const rlimit low{.rlim_cur = static_cast<rlim_t>(end), .rlim_max = before_.rlim_max};
    EXPECT_EQ(setrlimit(RLIMIT_NOFILE, &low), 0);
  }
  DescriptorShortage(const DescriptorShortage&) = delete;
  ~DescriptorShortage() { setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
};

/// Returns when a dump shows `text`.
inline Task<> until_dump_shows(std::string text) {
  while (dump_coroutines().find(text) == std::string::npos) co_await delay(1ms);
}

}  // namespace galpi::testing_support

#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <string>

#include <galpi/galpi.hpp>

#include "support/runtime_test.hpp"

namespace galpi::testing_support {

/// How many of the first descriptors are open, once galpi has given up its own.
inline int count_descriptors() {
  shutdown();
  int count = 0;
  for (int fd = 0; fd < 1024; ++fd) count += fcntl(fd, F_GETFD) >= 0 ? 1 : 0;
  return count;
}

/// Returns when a dump shows `text`.
inline Task<> until_dump_shows(std::string text) {
  while (dump_coroutines().find(text) == std::string::npos) co_await delay(1ms);
}

}  // namespace galpi::testing_support

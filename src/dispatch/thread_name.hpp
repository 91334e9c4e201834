#pragma once

#include <array>
#include <string>

#ifdef __linux__
#include <pthread.h>
#endif

namespace galpi::detail {

/// For debuggers and profilers, where the system has such names.
inline void name_this_thread([[maybe_unused]] const std::string& name) noexcept {
#ifdef __linux__
  constexpr std::size_t longest_name = 15;
  pthread_setname_np(pthread_self(), name.substr(0, longest_name).c_str());
#endif
}

/// Empty where the system has no such names.
inline std::string name_of_this_thread() {
  std::array<char, 64> name{};
#ifdef __linux__
  pthread_getname_np(pthread_self(), name.data(), name.size());
#endif
  return name.data();
}

}  // namespace galpi::detail

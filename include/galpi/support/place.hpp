#pragma once

#include <source_location>
#include <string>
#include <string_view>

namespace galpi::detail {

/// As in "main.cpp:12".
[[nodiscard]] inline std::string place_of(const std::source_location& where) {
  return std::string(where.file_name()) + ':' + std::to_string(where.line());
}

[[nodiscard]] inline bool is_same_place(const std::source_location& left,
                                        const std::source_location& right) noexcept {
  return left.line() == right.line() && left.column() == right.column() &&
         std::string_view(left.file_name()) == right.file_name();
}

}  // namespace galpi::detail

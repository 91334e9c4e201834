#pragma once

#include <cstdio>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// 1 where the system does not say.
[[nodiscard]] GALPI_API long process_id() noexcept;

/// As std::getenv, but null in a setuid program, which must not do as its caller says.
[[nodiscard]] const char* trusted_environment(const char* name) noexcept;

/// As std::fopen for writing, but programs that this one starts do not inherit the file.
[[nodiscard]] std::FILE* create_private_file(const char* path) noexcept;

/// Whether the library that holds this code may be unloaded before the process ends.
[[nodiscard]] bool can_be_unloaded() noexcept;

/// False if every library of the process is known to have been loaded with the program.
[[nodiscard]] bool may_have_opened_libraries() noexcept;

}  // namespace galpi::detail

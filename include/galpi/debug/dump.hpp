#pragma once

#include <cstdint>
#include <string>

#include <galpi/platform/compiler.hpp>

namespace galpi {

enum class DumpFormat : std::uint8_t { text, json };

struct DumpOptions {
  DumpFormat format = DumpFormat::text;

  /// Whether siblings that stand at the same place are listed once, with a count.
  bool fold = true;
};

/// The job tree of the whole process. Each coroutine has its name, state and dispatcher, and if it
/// is suspended, what it waits for and its chain of calls. It needs no debug information.
///
/// Threading: callable from any thread, but not from a signal handler. It needs no dispatcher and
///   does not stop the program, so each coroutine is seen at a moment of its own.
[[nodiscard]] GALPI_API std::string dump_coroutines(const DumpOptions& options = {});

/// From now on, `signal` writes a dump to standard error, and the program goes on. This replaces
/// the signal's handler. The first call starts a thread, which makes the dumps. shutdown() undoes
/// all this, and the child of a fork must call it again.
///
/// Threading: callable from any thread.
/// Throws: std::system_error if the signal cannot be caught.
GALPI_API void dump_coroutines_on_signal(int signal, const DumpOptions& options = {});

}  // namespace galpi

#include "process.hpp"

#include <cstdint>
#include <cstdlib>
#include <span>

#include "system.hpp"

#ifdef GALPI_POSIX
#include <unistd.h>
#endif
#ifdef GALPI_LINUX
#include <link.h>
#include <sys/auxv.h>
#endif

namespace galpi::detail {

#ifdef GALPI_POSIX

long process_id() noexcept { return getpid(); }

std::FILE* create_private_file(const char* path) noexcept { return std::fopen(path, "we"); }

#else

long process_id() noexcept { return 1; }

std::FILE* create_private_file(const char* path) noexcept { return std::fopen(path, "wb"); }

#endif

const char* trusted_environment(const char* name) noexcept {
#if defined(GALPI_LINUX)
  if (getauxval(AT_SECURE) != 0) return nullptr;
#elif defined(GALPI_POSIX)
  if (issetugid() != 0) return nullptr;
#endif
  return std::getenv(name);
}

#ifdef GALPI_LINUX

// The program comes first among the loaded objects, and dlopen() adds each behind the dynamic
// linker. So whatever comes before that was loaded with the program, and stays.
bool can_be_unloaded() noexcept {
  enum Finding : std::uint8_t { look_on, stays, may_go };
  const auto look_at = [](dl_phdr_info* object, std::size_t /*size*/, void* has_seen_program) {
    const bool is_program = !*static_cast<bool*>(has_seen_program);
    *static_cast<bool*>(has_seen_program) = true;
    const std::uintptr_t linker = getauxval(AT_BASE);
    if (!is_program && (linker == 0 || object->dlpi_addr == linker)) return int{may_go};
    const auto here = reinterpret_cast<std::uintptr_t>(&can_be_unloaded) - object->dlpi_addr;
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz) return int{stays};
    }
    return int{look_on};
  };
  bool has_seen_program = false;
  return dl_iterate_phdr(look_at, &has_seen_program) != stays;
}

bool may_have_opened_libraries() noexcept {
  const auto note_base = [](dl_phdr_info* object, std::size_t /*size*/, void* base) {
    *static_cast<std::uintptr_t*>(base) = object->dlpi_addr;
    return 0;
  };
  std::uintptr_t base_of_last = 0;
  dl_iterate_phdr(note_base, &base_of_last);
  const std::uintptr_t linker = getauxval(AT_BASE);
  return linker != 0 && base_of_last != linker;
}

#else

bool can_be_unloaded() noexcept { return false; }

bool may_have_opened_libraries() noexcept { return false; }

#endif

}  // namespace galpi::detail

#include "copies.hpp"

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <span>

#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>

#include "itanium_abi.hpp"

#if defined(GALPI_LINUX)
#include <link.h>
#elif defined(GALPI_POSIX) && defined(__APPLE__)
#include <mach-o/dyld.h>
// Declared in Apple's <mach-o/getsect.h>, which zig's headers for macOS lack.
extern "C" std::uint8_t* getsectiondata(const mach_header_64* image, const char* segment,
                                        const char* section, unsigned long* size);
#endif

namespace galpi::detail {

#if defined(GALPI_LINUX) || (defined(GALPI_POSIX) && defined(__APPLE__))

/// Every version of galpi reads this in every other, so it must never change.
struct CopyAnchor {
  std::atomic<void*> published{nullptr};
  std::uintptr_t cxx_runtime = 0;
  std::uint64_t layout = 0;
};

extern "C" {
#ifdef __APPLE__
[[gnu::section("__DATA,__galpi")]]
#endif
GALPI_KEPT GALPI_PER_LIBRARY constinit CopyAnchor galpi_copy_anchor;
}

namespace {

struct Meeting {
  void look_at(const CopyAnchor& anchor) noexcept {
    void* const published = anchor.published.load();
    if (published && anchor.layout == layout && anchor.cxx_runtime == cxx_runtime)
      found = published;
  }

  void conclude() const noexcept {
    void* const chosen = choose(found);
    galpi_copy_anchor.layout = layout;
    galpi_copy_anchor.cxx_runtime = cxx_runtime;
    galpi_copy_anchor.published.store(chosen);
  }

  std::uint64_t layout;
  void* (*choose)(void*) noexcept;
  // A library with its own C++ runtime has its own exceptions on each thread.
  std::uintptr_t cxx_runtime = reinterpret_cast<std::uintptr_t>(&abi::__cxa_get_globals);
  void* found = nullptr;
};

}  // namespace

#endif

#if defined(GALPI_LINUX)

// An ELF note: its name's size, its content's size, its type, its name, and the distance from there
// to the anchor.
asm(R"(
  .pushsection .note.galpi, "a", %note
  .balign 4
  .long 6, 4, 1
  .asciz "galpi"
  .balign 4
  .long galpi_copy_anchor - .
  .popsection
)");

namespace {

void look_through_notes(Meeting& meeting, std::span<const char> notes) noexcept {
  const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
  for (ElfW(Nhdr) note; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const char* const name = notes.data() + sizeof note;
    const std::size_t size = sizeof note + padded(note.n_namesz) + padded(note.n_descsz);
    if (size > notes.size()) return;
    if (note.n_type == 1 && note.n_namesz == 6 && std::memcmp(name, "galpi", 6) == 0) {
      std::int32_t distance = 0;
      const char* const content = name + padded(note.n_namesz);
      std::memcpy(&distance, content, sizeof distance);
      meeting.look_at(*reinterpret_cast<const CopyAnchor*>(content + distance));
    }
    notes = notes.subspan(size);
  }
}

int look_through_library(dl_phdr_info* library, std::size_t /*size*/, void* meeting) noexcept {
  for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* const start = reinterpret_cast<const char*>(library->dlpi_addr + segment.p_vaddr);
    look_through_notes(*static_cast<Meeting*>(meeting), {start, segment.p_memsz});
  }
  return 0;
}

}  // namespace

// The dynamic linker holds a recursive lock while it calls back.
void meet_other_copies(std::uint64_t layout, void* (*choose)(void*) noexcept) noexcept {
  Meeting meeting{layout, choose};
  const auto under_lock = [](dl_phdr_info* /*library*/, std::size_t /*size*/, void* erased) {
    dl_iterate_phdr(look_through_library, erased);
    static_cast<Meeting*>(erased)->conclude();
    return 1;
  };
  dl_iterate_phdr(under_lock, &meeting);
}

#elif defined(GALPI_POSIX) && defined(__APPLE__)

void meet_other_copies(std::uint64_t layout, void* (*choose)(void*) noexcept) noexcept {
  Meeting meeting{layout, choose};
  flockfile(stderr);  // The one lock that every library can name.
  for (std::uint32_t index = 0; const mach_header* image = _dyld_get_image_header(index); ++index) {
    unsigned long size = 0;
    const void* const anchor =
        getsectiondata(reinterpret_cast<const mach_header_64*>(image), "__DATA", "__galpi", &size);
    if (anchor) meeting.look_at(*static_cast<const CopyAnchor*>(anchor));
  }
  meeting.conclude();
  funlockfile(stderr);
}

#else

// Standard C++ has no libraries to look through, so each copy stays alone.
void meet_other_copies(std::uint64_t /*layout*/, void* (*choose)(void*) noexcept) noexcept {
  static constinit SpinLock meeting_lock;
  static constinit void* published = nullptr;
  const std::lock_guard lock(meeting_lock);
  published = choose(published);
}

#endif

}  // namespace galpi::detail

// The recorder that `galpi explain --run` compiles into the program. It is not part of the command.
//
// It takes no lock, allocates nothing, keeps no file open and leaves errno alone. Its atomics are
// relaxed where threads meet, so that it hides no race from ThreadSanitizer.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstring>

#include "../../lower/support/watch.hpp"
#include "events.hpp"

namespace galpi_lowered::watch {

extern const char* const recording_path;  // The command adds its definition.

namespace {

constexpr std::size_t longest_value = 120;
constexpr char ellipsis[] = "...";

struct KeepErrno {
  ~KeepErrno() { errno = saved; }
  int saved = errno;
};

struct Mapping {
  Header* header = nullptr;
  std::size_t room = 0;
};

Mapping map_recording() {
  const int file = open(recording_path, O_RDWR | O_CLOEXEC);
  if (file < 0) return {};
  const auto size = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (memory == MAP_FAILED) return {};
  return {static_cast<Header*>(memory), (size - sizeof(Header)) / sizeof(Event)};
}

// A child of fork has frames at the same addresses as its parent.
bool is_recorded_process(Header& header) {
  const auto self = static_cast<std::uint32_t>(getpid());
  std::uint32_t first = 0;
  return __atomic_compare_exchange_n(&header.process, &first, self, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED) ||
         first == self;
}

// Returns null once the recording is full.
Event* claim(const void* frame, std::uint64_t number) {
  const KeepErrno keep;
  static const Mapping mapping = map_recording();
  Header* header = mapping.header;
  if (header == nullptr || __atomic_load_n(&header->claimed, __ATOMIC_RELAXED) > mapping.room ||
      !is_recorded_process(*header)) {
    return nullptr;
  }
  const std::uint64_t index = __atomic_fetch_add(&header->claimed, 1, __ATOMIC_RELAXED);
  if (index >= mapping.room) return nullptr;
  thread_local const std::uint32_t thread =
      __atomic_add_fetch(&header->threads, 1, __ATOMIC_RELAXED);
  Event* event = reinterpret_cast<Event*>(header + 1) + index;
  event->thread = thread;
  event->frame = reinterpret_cast<std::uintptr_t>(frame);
  event->number = number;
  return event;
}

void finish(Event* event, Kind kind) {
  if (event != nullptr) __atomic_store(&event->kind, &kind, __ATOMIC_RELEASE);
}

void append(Event& event, const char* text, std::size_t size) {
  std::memcpy(event.text + event.size, text, size);
  event.size += size;
}

template <class Number, class... Base>
void write_number(Values& out, Number value, Base... base) {
  char digits[40] = {};
  std::to_chars(digits, digits + sizeof digits - 1, value, base...);
  out.text(digits);
}

}  // namespace

void created(void* frame, const char* place, std::size_t size) noexcept {
  Event* event = claim(frame, size);
  if (event == nullptr) return;
  const std::size_t length = std::strlen(place);
  const std::size_t kept = length < Event::capacity ? length : Event::capacity;
  append(*event, place + length - kept, kept);
  finish(event, Kind::created);
}

void destroyed(void* frame) noexcept { finish(claim(frame, 0), Kind::destroyed); }

std::coroutine_handle<> hands_over(std::coroutine_handle<> next) noexcept {
  finish(claim(next.address(), 0), Kind::hands_over);
  return next;
}

Turn::Turn(void* frame, unsigned label) noexcept : frame_(frame) {
  finish(claim(frame, label), Kind::resumed);
}

Turn::~Turn() { finish(claim(frame_, 0), Kind::returned); }

bool peek(void* copy, const void* original, std::size_t size) noexcept {
  const KeepErrno keep;
  const iovec to{copy, size};
  const iovec from{const_cast<void*>(original), size};
  // Not through libc's wrapper, which the sanitizers intercept.
  return syscall(SYS_process_vm_readv, getpid(), &to, 1UL, &from, 1UL, 0UL) ==
         static_cast<long>(size);
}

Values::Values(void* frame, unsigned label) noexcept : event_(claim(frame, label)) {}

Values::~Values() { finish(event_, Kind::suspending); }

void Values::begin(const char* name) noexcept {
  const std::size_t size = std::strlen(name) + 1;
  room_ = 0;
  if (event_->size + 1 + size + longest_value + sizeof ellipsis > Event::capacity) return;
  append(*event_, "", 1);
  append(*event_, name, size);
  room_ = longest_value + 1;
}

void Values::text(const char* words) noexcept {
  if (room_ == 0) return;
  std::size_t size = std::strlen(words);
  if (size < room_) {
    append(*event_, words, size);
    room_ -= size;
    return;
  }
  // Not in the middle of a UTF-8 sequence.
  for (size = room_ - 1; size > 0 && (words[size] & 0xC0) == 0x80;) --size;
  append(*event_, words, size);
  append(*event_, ellipsis, sizeof ellipsis - 1);
  room_ = 0;
}

void Values::quoted(const void* characters, std::size_t size, const char* quote) noexcept {
  unsigned char copy[longest_value] = {};
  if (size > sizeof copy) size = sizeof copy;  // With the quotes it is too long, and so is cut.
  if (size > 0 && !peek(copy, characters, size)) return text("unreadable");
  char escaped[(4 * sizeof copy) + 1] = {};
  char* end = escaped;
  for (std::size_t i = 0; i < size; ++i) {
    const auto c = static_cast<char>(copy[i]);
    const bool is_control = copy[i] < 0x20 || copy[i] == 0x7F;
    if (is_control || c == '\\' || c == *quote) *end++ = '\\';
    if (!is_control) {
      *end++ = c;
    } else if (c == '\n' || c == '\t' || c == '\r') {
      *end++ = c == '\n' ? 'n' : c == '\t' ? 't' : 'r';
    } else {
      *end++ = 'x';
      *end++ = "01234567"[copy[i] / 16];
      *end++ = "0123456789abcdef"[copy[i] % 16];
    }
  }
  text(quote);
  text(escaped);
  text(quote);
}

void Values::number(long long value) noexcept { write_number(*this, value); }
void Values::number(unsigned long long value) noexcept { write_number(*this, value); }
void Values::number(float value) noexcept { write_number(*this, value); }
void Values::number(double value) noexcept { write_number(*this, value); }

void Values::address(const volatile void* value) noexcept {
  if (value == nullptr) return text("nullptr");
  text("0x");
  write_number(*this, reinterpret_cast<std::uintptr_t>(value), 16);
}

void Values::unit(long long numerator, long long denominator) noexcept {
  struct Unit {
    long long numerator;
    long long denominator;
    const char* suffix;
  };
  static constexpr Unit units[] = {{1, 1'000'000'000, "ns"}, {1, 1'000'000, "us"},
                                   {1, 1000, "ms"},          {1, 1, "s"},
                                   {60, 1, "min"},           {3600, 1, "h"}};
  for (const Unit& known : units) {
    if (known.numerator == numerator && known.denominator == denominator) return text(known.suffix);
  }
  text(" * ");
  number(numerator);
  text("/");
  number(denominator);
  text(" s");
}

}  // namespace galpi_lowered::watch

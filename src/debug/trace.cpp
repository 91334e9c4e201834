#include "trace.hpp"

#include <fcntl.h>
#include <unistd.h>
#ifndef _WIN32
#include <pthread.h>
#endif

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "platform/signals.hpp"
#include "platform/threads.hpp"
#include "text.hpp"

namespace galpi::detail {
namespace {

constexpr std::size_t buffer_size = std::size_t{64} * 1024;

// What a program that hangs did last reaches the file within this time.
constexpr auto write_period = std::chrono::milliseconds(200);

constinit thread_local bool has_track = false;
constinit thread_local unsigned open_slices = 0;

#ifdef _WIN32
constexpr int not_inherited = O_NOINHERIT;
#else
constexpr int not_inherited = O_CLOEXEC;
#endif

void report_errno(const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  std::fprintf(stderr, "galpi: GALPI_TRACE=%s cannot be written: %s. Going on without a trace\n",
               path.c_str(), reason.c_str());
}

void append_number(std::string& out, std::uint64_t number, int base = 10) {
  std::array<char, 20> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), number, base).ptr;
  out.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

// The file's own name is enough to find the place, and is much shorter than its path.
std::string short_place_of(const std::source_location& where) {
  const std::string_view path = where.file_name();
  std::string place(path.substr(path.find_last_of("/\\") + 1));
  append_number(place += ':', where.line());
  return place;
}

// The members of a slice that say who runs.
std::string describe(const Turn& turn) {
  const std::string* const name = name_in(turn.context);
  const bool has_origin = turn.launched_at.line() != 0;
  const std::string origin = has_origin ? short_place_of(turn.launched_at) : "start_coroutine";
  std::string text;
  text.reserve(160);
  append_quoted(text += R"(,"name":)", name ? *name : origin);
  append_quoted(text += R"(,"args":{"from":)", origin);
  if (turn.resumed_at.line() != 0) {
    append_quoted(text += R"(,"resumed at":)", short_place_of(turn.resumed_at));
  }
  text += "}}";
  return text;
}

}  // namespace

Trace* Trace::open(const char* path) {
  const int file = ::open(path, O_WRONLY | O_CREAT | O_TRUNC | not_inherited, 0666);
  if (file < 0) {
    report_errno(path);
    return nullptr;
  }
  auto* const trace = new Trace(path, file);
  // This thread starts before main() can block signals for sigwait(), so it must take none.
  const SignalsBlocked blocked;
  std::thread(&Trace::write_now_and_then, trace).detach();
#ifndef _WIN32
  // A forked child would mix its events into the file, and may have copied mutex_ while held.
  static Trace* const opened = trace;
  pthread_atfork(nullptr, nullptr, [] { opened->is_open_ = false; });
#endif
  return trace;
}

Trace::Trace(std::string path, int file) : path_(std::move(path)), file_(file) {
  buffer_ = R"([{"ph":"M","name":"process_name","args":{"name":"galpi"},"pid":)" + process_ + '}';
}

void Trace::begin_arrow(const void* coroutine) {
  if (!is_open_) return;
  const Instant now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  // An arrow must leave from a slice, so plain code and timers get a short one.
  if (open_slices == 0) {
    begin_event('X', now);
    buffer_ += R"(,"name":"wake","dur":0.001})";
  }
  add_arrow_end('s', now, coroutine);
  write_if_full();
}

void Trace::begin_slice(const Turn& turn, const void* coroutine) {
  ++open_slices;
  if (!is_open_) return;
  const std::string members = describe(turn);
  const std::lock_guard lock(mutex_);
  begin_event('B', turn.began);
  buffer_ += members;
  add_arrow_end('f', turn.began, coroutine);
  write_if_full();
}

void Trace::end_slice() {
  --open_slices;
  if (!is_open_) return;
  const Instant now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  begin_event('E', now);
  buffer_ += '}';
  write_if_full();
}

void Trace::close() {
  if (!is_open_) return;
  const std::lock_guard lock(mutex_);
  buffer_ += "]\n";
  write_out();
  is_open_ = false;
}

void Trace::begin_event(char phase, Instant time) {
  if (!std::exchange(has_track, true)) add_thread_name();
  (buffer_ += ",\n{\"ph\":\"") += phase;
  (buffer_ += R"(","pid":)") += process_;
  append_number(buffer_ += R"(,"tid":)", this_thread_number());
  // Microseconds with three decimals: the 1 that keeps the leading zeros becomes the point.
  const auto nanoseconds = static_cast<std::uint64_t>((time - start_).count());
  append_number(buffer_ += R"(,"ts":)", nanoseconds / 1000);
  append_number(buffer_, 1000 + nanoseconds % 1000);
  buffer_[buffer_.size() - 4] = '.';
}

void Trace::add_thread_name() {
  begin_event('M', start_);
  append_quoted(buffer_ += R"(,"name":"thread_name","args":{"name":)", name_of_this_thread());
  buffer_ += "}}";
}

// A coroutine is dispatched once for each turn, so its address tells the open arrows apart.
void Trace::add_arrow_end(char phase, Instant time, const void* coroutine) {
  begin_event(phase, time);
  buffer_ += R"(,"name":"wake","cat":"galpi","bp":"e","id":"0x)";
  append_number(buffer_, reinterpret_cast<std::uintptr_t>(coroutine), 16);
  buffer_ += "\"}";
}

void Trace::write_if_full() {
  if (buffer_.size() >= buffer_size) write_out();
}

void Trace::write_out() {
  const int callers_errno = errno;
  const SignalsBlocked blocked;
  for (std::string_view rest = buffer_; is_open_ && !rest.empty();) {
    if (const auto written = write(file_, rest.data(), rest.size()); written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (const int error = errno; error != EINTR) {
      report_errno(path_);
      SignalsBlocked::discard_signal_for(error);
      is_open_ = false;
    }
  }
  buffer_.clear();
  errno = callers_errno;
}

void Trace::write_now_and_then() {
  while (is_open_) {
    std::this_thread::sleep_for(write_period);
    const std::lock_guard lock(mutex_);
    write_out();
  }
}

}  // namespace galpi::detail

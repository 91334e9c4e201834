#include "trace.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <utility>

#include "platform/signals.hpp"
#include "platform/threads.hpp"
#include "text.hpp"

#include <galpi/support/lifetime.hpp>

namespace galpi::detail {
namespace {

constexpr std::size_t buffer_size = std::size_t{64} * 1024;

// What a program that hangs did last reaches the file within this time.
constexpr auto write_period = std::chrono::milliseconds(200);

constinit thread_local bool has_track = false;
constinit thread_local unsigned open_slices = 0;

void report_errno(const std::string& path) {
  const std::string reason = std::generic_category().message(errno);
  std::fprintf(stderr, "galpi: GALPI_TRACE=%s cannot be written: %s. Going on without a trace\n",
               path.c_str(), reason.c_str());
}

void append_number(std::string& out, std::uint64_t number, int base = 10) {
  std::array<char, 20> digits{};
  const char* const end =
      std::to_chars(digits.data(), digits.data() + digits.size(), number, base).ptr;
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

std::shared_ptr<Trace> Trace::open(const char* path) {
  std::FILE* const file = create_private_file(path);
  if (!file) {
    report_errno(path);
    return nullptr;
  }
  std::setvbuf(file, nullptr, _IONBF, 0);
  return std::make_shared<Trace>(path, file);
}

Trace::Trace(std::string path, std::FILE* file)
    : UpkeepThread("galpi trace", write_period), path_(std::move(path)), file_(file) {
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
  write_soon();
}

void Trace::begin_slice(const Turn& turn, const void* coroutine) {
  ++open_slices;
  if (!is_open_) return;
  const std::string members = describe(turn);
  const std::lock_guard lock(mutex_);
  begin_event('B', turn.began);
  buffer_ += members;
  add_arrow_end('f', turn.began, coroutine);
  write_soon();
}

void Trace::end_slice() {
  --open_slices;
  if (!is_open_) return;
  const Instant now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  begin_event('E', now);
  buffer_ += '}';
  write_soon();
}

void Trace::close() {
  disable();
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

void Trace::write_soon() {
  if (buffer_.size() >= buffer_size || !has_threads) return write_out();
  request();
}

void Trace::write_out() {
  const int callers_errno = errno;
  const SignalsBlocked blocked;
  if (is_open_ && std::fwrite(buffer_.data(), 1, buffer_.size(), file_) != buffer_.size()) {
    const int error = errno;
    report_errno(path_);
    SignalsBlocked::discard_signal_for(error);
    is_open_ = false;
  }
  buffer_.clear();
  errno = callers_errno;
}

bool Trace::step() noexcept {
  const std::lock_guard lock(mutex_);
  write_out();
  return false;
}

bool Trace::join_threads() noexcept {
  const bool had_thread = UpkeepThread::join_threads();
  step();
  return had_thread;
}

// A child would mix its events into the file.
bool Trace::forget_threads() noexcept {
  is_open_ = false;
  start_afresh(mutex_);
  return UpkeepThread::forget_threads();
}

}  // namespace galpi::detail

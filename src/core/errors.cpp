#include <galpi/core/errors.hpp>
#include <galpi/core/result.hpp>
#include <galpi/support/place.hpp>

#include <cstdio>
#include <cstdlib>
#include <new>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/coroutine.hpp>
#include <galpi/core/detail/error_notes.hpp>
#include <galpi/platform/exceptions.hpp>

#include "thread_record.hpp"
#include "user_code.hpp"

namespace galpi {
namespace {

constexpr std::size_t most_suppressed_described = 20;

std::string describe_alone(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return detail::name_of_current_exception() + ": " + known.what();
  } catch (...) {
    return detail::name_of_current_exception();
  }
}

void describe_suppressed(std::string& text, const detail::ErrorNote& note,
                         const std::string& indent, std::size_t& lines_left) {
  if (note.empty()) return;
  const auto& others = note.errors();
  for (std::size_t index = 0; index < others.size(); ++index) {
    text += '\n';
    text += indent;
    if (lines_left == 0) {
      text += "and " + std::to_string(others.size() - index) + " more";
      return;
    }
    text += "suppressed: " + describe_alone(others[index]);
    --lines_left;
    describe_suppressed(text, *note.find(others[index]), indent + "  ", lines_left);
  }
}

}  // namespace

std::string detail::describe_with_calls(const std::exception_ptr& error,
                                        std::span<const std::source_location> calls) {
  if (!error) return "no error";
  std::string text = describe_alone(error);
  for (const std::source_location& call : calls) text += "\n  at " + place_of(call);
  std::size_t lines_left = most_suppressed_described;
  describe_suppressed(text, search_note(error), "  ", lines_left);
  return text;
}

std::string describe_error(const std::exception_ptr& error) {
  const detail::Failure* const handled = detail::this_thread_record().handled_failure;
  if (handled && handled->error == error) {
    return detail::describe_with_calls(error, handled->calls.places());
  }
  return detail::describe_with_calls(error, {});
}

std::exception_ptr current_error() noexcept try {
  std::exception_ptr error = std::current_exception();
  return error ? error : std::make_exception_ptr(ForeignException());
} catch (const std::bad_alloc&) {
  return std::current_exception();
}

void abort_on_misuse(std::string_view message) noexcept {
  std::fprintf(stderr, "galpi: %.*s\n", static_cast<int>(message.size()), message.data());
  std::abort();
}

void detail::throw_if_cancelled_too() {
  Coroutine* const running = Activation::running_here();
  if (running && running->catch_up_with_cancellation()) throw Cancelled();
}

Abandoned detail::make_abandoned(const char* what, std::string_view reason,
                                 std::source_location awaited_at) {
  std::string text = what;
  if (!reason.empty()) text.append(": ").append(reason);
  if (is_user_code(awaited_at))
    text.append(" (awaited at ").append(place_of(awaited_at)).append(")");
  return Abandoned(text);
}

void throw_abandoned(const char* what) { throw_abandoned(what, {}); }

void throw_abandoned(const char* what, std::string_view reason) {
  detail::throw_if_cancelled_too();
  throw detail::make_abandoned(what, reason, detail::awaiting_user_code());
}

}  // namespace galpi

#include "user_code.hpp"

#include <string_view>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/coroutine.hpp>

namespace galpi::detail {
namespace {

constexpr std::string_view this_file = std::source_location::current().file_name();
constexpr std::string_view source_folder = this_file.substr(0, this_file.rfind("core"));

bool is_in_galpi(std::string_view signature) noexcept {
  const std::string_view head = signature.substr(0, signature.find('('));
  return head.substr(head.rfind(' ') + 1).starts_with("galpi::");
}

}  // namespace

bool is_user_code(const std::source_location& place) noexcept {
  if (place.line() == 0) return false;
  const std::string_view file = place.file_name();
  // A build may have made the paths relative, and then the user's may begin in the same way.
  const bool is_own_source = file.starts_with(source_folder) && is_in_galpi(place.function_name());
  return !is_own_source && file.find("include/galpi/") == std::string_view::npos;
}

// A scope's caller holds still meanwhile.
std::source_location awaiting_user_code() noexcept {
  for (const Coroutine* each = Activation::running_here(); each; each = each->scope_caller()) {
    for (const Frame* frame = each->innermost_frame(); frame; frame = frame->caller()) {
      if (is_user_code(frame->location())) return frame->location();
    }
  }
  return {};
}

}  // namespace galpi::detail

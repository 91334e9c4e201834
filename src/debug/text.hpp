#pragma once

#include <string>
#include <string_view>

#include <galpi/core/context.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/place.hpp>

namespace galpi::detail {

/// Appends `text` as a JSON string. A byte that is not UTF-8 becomes U+FFFD.
void append_quoted(std::string& out, std::string_view text);
[[nodiscard]] GALPI_API std::string in_quotes(std::string_view text);

/// `text`, with U+FFFD for each byte that is not UTF-8.
[[nodiscard]] std::string as_utf8(std::string_view text);

/// Null if the context has no CoroutineName.
[[nodiscard]] GALPI_API const std::string* name_in(const Context& context) noexcept;

}  // namespace galpi::detail

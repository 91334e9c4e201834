#pragma once

#include <source_location>
#include <string>

namespace galpi::testing_support {

/// `message`, with each "FILE:LINE" in the file of `first` as "+N", counted from that line.
inline std::string with_relative_lines(std::string message, const std::source_location& first) {
  const std::string file = std::string(first.file_name()) + ':';
  for (std::size_t at = message.find(file); at != std::string::npos; at = message.find(file)) {
    std::size_t digits = 0;
    const int line = std::stoi(message.substr(at + file.size()), &digits);
    message.replace(at, file.size() + digits,
                    '+' + std::to_string(line - static_cast<int>(first.line())));
  }
  return message;
}

/// `message` without its parts in brackets, which name lines, and without what follows those.
inline std::string without_places(const std::string& message) {
  return message.substr(0, message.find(" ("));
}

/// `description` of an error, without the lines that list its calls.
inline std::string without_calls(std::string description) {
  for (std::size_t at = 0; (at = description.find("\n  at ", at)) != std::string::npos;) {
    description.erase(at, description.find('\n', at + 1) - at);
  }
  return description;
}

}  // namespace galpi::testing_support

#include <galpi/core/errors.hpp>

#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <typeinfo>

namespace galpi {
namespace {

constexpr std::size_t most_suppressed_described = 10;

std::string name_of(const std::type_info* type) {
  if (!type) return "a foreign exception";
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : type->name();
}

std::string describe_alone(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return name_of(&typeid(known)) + ": " + known.what();
  } catch (...) {
    return name_of(abi::__cxa_current_exception_type());
  }
}

void describe_into(std::string& text, const std::exception_ptr& error, const std::string& indent) {
  text += describe_alone(error);
  const auto others = suppressed_errors(error);
  for (std::size_t index = 0; index < others.size(); ++index) {
    text += '\n';
    text += indent;
    if (index == most_suppressed_described) {
      text += "and " + std::to_string(others.size() - index) + " more";
      return;
    }
    text += "suppressed: ";
    describe_into(text, others[index], indent + "  ");
  }
}

}  // namespace

std::string describe_error(const std::exception_ptr& error) {
  if (!error) return "no error";
  std::string text;
  describe_into(text, error, "  ");
  return text;
}

void abort_on_misuse(std::string_view message) noexcept {
  std::fprintf(stderr, "galpi: %.*s\n", static_cast<int>(message.size()), message.data());
  std::abort();
}

}  // namespace galpi

#include <galpi/platform/type_key.hpp>

#include <algorithm>
#include <cstdlib>
#include <string_view>

// Even the portable paths need this with GCC and Clang, for code that is built without RTTI.
#ifndef _MSC_VER
#include <cxxabi.h>
#endif

namespace galpi::detail {

#ifdef _MSC_VER

bool TypeKey::is_same_in_another_library(const TypeKey& other) const noexcept {
  return *info_ == *other.info_;
}

#else

namespace {

// How a mangled name shows an unnamed namespace, an unnamed type, or a static function or variable.
bool is_private_to_its_file(std::string_view name) noexcept {
  const auto marks_static = [](char first, char second) {
    return first == 'L' && second >= '1' && second <= '9';
  };
  return name.find("_GLOBAL__N") != std::string_view::npos ||
         name.find('$') != std::string_view::npos ||
         std::ranges::adjacent_find(name, marks_static) != name.end();
}

}  // namespace

TypeKey TypeKey::of_thrown(void (*throws)()) noexcept {
  try {
    throws();
  } catch (...) {
    return TypeKey(*abi::__cxa_current_exception_type());
  }
  std::abort();
}

// Each shared library may have its own type_info for a type. Their operator== is no help: libc++'s
// compares addresses, and under Clang, libstdc++'s takes two files' private types for the same.
bool TypeKey::is_same_in_another_library(const TypeKey& other) const noexcept {
  const std::string_view name = info_->name();
  return name == other.info_->name() && !is_private_to_its_file(name);
}

#endif

}  // namespace galpi::detail

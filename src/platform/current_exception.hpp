#pragma once

#include <exception>
#include <typeinfo>

#include <galpi/platform/type_key.hpp>

#include "itanium_abi.hpp"

namespace galpi::detail {

/// In a `catch`: whether the exception is an E, which must be a final class.
template <class E>
[[nodiscard]] bool is_handling() noexcept {
  if (!std::current_exception()) return false;  // It is of another language, and has no type.
#if defined(GALPI_ITANIUM_ABI) && defined(__cpp_rtti) && !defined(__EMSCRIPTEN__)
  return *abi::__cxa_current_exception_type() == typeid(E);
#else
  try {
    throw;
  } catch (const E&) {
    return true;
  } catch (...) {
    return false;
  }
#endif
}

}  // namespace galpi::detail

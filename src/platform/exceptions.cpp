#include <galpi/platform/exceptions.hpp>

#include <cstdlib>
#include <exception>
#include <memory>
#include <typeinfo>

#include "itanium_abi.hpp"

namespace galpi::detail {

#ifdef GALPI_ITANIUM_ABI

bool can_change_exception_state() noexcept { return true; }

// Out of line, since the compiler takes the answer to be the same on every thread.
GALPI_NOINLINE ExceptionState& thread_exception_state() noexcept {
  return *reinterpret_cast<ExceptionState*>(abi::__cxa_get_globals());
}

void destroy_as_failed(std::coroutine_handle<> frame, ExceptionState& state) noexcept {
  ++state.uncaught;
  frame.destroy();
  --state.uncaught;
}

std::string name_of_current_exception() {
  if (!std::current_exception()) return "unknown";
  const char* const mangled = abi::__cxa_current_exception_type()->name();
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : mangled;
}

#else

bool can_change_exception_state() noexcept { return false; }

ExceptionState& thread_exception_state() noexcept {
  static constinit thread_local ExceptionState unused;
  return unused;
}

// A real throw takes microseconds, but is the only standard way to raise the count.
void destroy_as_failed(std::coroutine_handle<> frame, ExceptionState& /*state*/) noexcept {
  struct Destroyer {
    ~Destroyer() { frame.destroy(); }
    std::coroutine_handle<> frame;
  };
  struct Unwinding {};
  try {
    const Destroyer destroyer{frame};
    throw Unwinding();
  } catch (const Unwinding&) {
    // It has done its work.
  }
}

std::string name_of_current_exception() {
  if (!std::current_exception()) return "unknown";
  try {
    throw;
  } catch ([[maybe_unused]] const std::exception& known) {
#ifdef __cpp_rtti
    return typeid(known).name();
#else
    return "std::exception";
#endif
  } catch (...) {
    return "unknown";
  }
}

#endif

}  // namespace galpi::detail

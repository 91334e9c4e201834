#include "exception_identity.hpp"

#include <atomic>
#include <cstdint>
#include <cstring>

#include <galpi/platform/exceptions.hpp>

namespace galpi::detail {
namespace {

// In the Itanium ABI, the runtime's header of a new exception lies just before the object, while
// std::rethrow_exception makes one elsewhere. Its size differs between libraries.
std::uintptr_t distance_from_header(const std::exception_ptr& handled) noexcept {
  return reinterpret_cast<std::uintptr_t>(address_of_exception(handled)) -
         reinterpret_cast<std::uintptr_t>(thread_exception_state().caught);
}

std::uintptr_t measure_header() noexcept {
  try {
    throw std::exception();
  } catch (const std::exception&) {
    return distance_from_header(std::current_exception());
  }
}

constinit std::atomic<std::uintptr_t> header_size{0};

}  // namespace

// Every standard library's exception_ptr begins with that address.
const void* address_of_exception(const std::exception_ptr& error) noexcept {
  const void* address = nullptr;
  std::memcpy(static_cast<void*>(&address), static_cast<const void*>(&error), sizeof address);
  return address;
}

bool may_have_been_rethrown(const std::exception_ptr& error) noexcept {
  if (!can_change_exception_state()) return true;
  if (header_size.load(std::memory_order_relaxed) == 0) {
    header_size.store(measure_header(), std::memory_order_relaxed);
  }
  return distance_from_header(error) != header_size.load(std::memory_order_relaxed);
}

}  // namespace galpi::detail

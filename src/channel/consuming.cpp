#include <galpi/channel/detail/consuming.hpp>

#include <new>

namespace galpi::detail {

std::string reason_for_leaving(const Job& consumer) noexcept try {
  return consumer && consumer.is_cancelled() ? consumer.cancel_reason() : std::string();
} catch (const std::bad_alloc&) {
  return {};
}

}  // namespace galpi::detail

#include <galpi/core/random.hpp>

#include <optional>
#include <random>

#include <galpi/platform/compiler.hpp>

#include "thread_record.hpp"

namespace galpi::detail {
namespace {

std::mt19937_64& engine() {
  std::optional<std::mt19937_64>& random = this_thread_record().random;
  return random ? *random : random.emplace(std::random_device{}());
}

}  // namespace

GALPI_NOINLINE std::uint64_t thread_random() noexcept { return engine()(); }

void seed_thread_random(std::uint64_t seed) noexcept { engine().seed(seed); }

}  // namespace galpi::detail

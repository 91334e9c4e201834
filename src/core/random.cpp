#include <galpi/core/random.hpp>

#include <random>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {
namespace {

std::mt19937_64& engine() {
  thread_local std::mt19937_64 instance(std::random_device{}());
  return instance;
}

}  // namespace

GALPI_NOINLINE std::uint64_t thread_random() noexcept { return engine()(); }

void seed_thread_random(std::uint64_t seed) noexcept { engine().seed(seed); }

}  // namespace galpi::detail

#include <galpi/support/random.hpp>

#include <random>

namespace galpi::detail {
namespace {

std::mt19937_64& engine() {
  thread_local std::mt19937_64 instance(std::random_device{}());
  return instance;
}

}  // namespace

[[gnu::noinline]] std::uint64_t thread_random() noexcept { return engine()(); }

void seed_thread_random(std::uint64_t seed) noexcept { engine().seed(seed); }

}  // namespace galpi::detail

// fiber_gcore_subject [after-burst]: parks fibers, and stops on one more, for gcore_test.py.

#include <array>
#include <csignal>
#include <cstddef>
#include <deque>
#include <fstream>
#include <vector>

#include <galpi/fiber.hpp>

/// A local of each parked fiber, which holds its number from 1.
std::array<const int*, 100> parked_locals;

namespace {

constexpr std::size_t stack_size = std::size_t{64} << 10;

// The stacks that are taken last have marked guards, and are those that the pool then keeps.
void take_and_return_many_stacks() {
  std::size_t mappings = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> mappings;
  std::deque<galpi::detail::PooledStack> stacks;
  while (stacks.size() < mappings / 16 + 1000) stacks.emplace_back(stack_size);
  while (!stacks.empty()) stacks.pop_back();
}

void stop_at_depth(int depth) {
  if (depth == 0) {
    std::raise(SIGTRAP);
  } else {
    stop_at_depth(depth - 1);
  }
}

}  // namespace

int main(int argc, char** /*argv*/) {
  if (argc > 1) take_and_return_many_stacks();
  std::vector<galpi::StackfulGenerator<int>> parked;
  for (const int*& address : parked_locals) {
    const auto body = [&](auto& yield) {
      const int number = static_cast<int>(parked.size());
      address = &number;
      yield(0);
    };
    parked.emplace_back(body, stack_size).resume();
  }
  galpi::StackfulGenerator<int>([](auto& /*yield*/) { stop_at_depth(2); }, stack_size).resume();
}

#include <gmock/gmock.h>

#include <vector>

#include <galpi/fiber.hpp>
#include <galpi/test.hpp>

namespace galpi {
namespace {

TEST(FiberFlow, EmitsWhileItIsKeptOnOneThreadOfAPool) {
  const Flow<int> pair = flow<int>([](FlowCollector<int>& out) {
    return in_fiber([&out] {
      for (const int element : {1, 2}) this_fiber::await(out.emit(element));
    });
  });
  const ThreadPool pool(2);
  EXPECT_THAT(run_blocking(pool.dispatcher(), pair | flows::to_vector()),
              testing::ElementsAre(1, 2));
  run_test({.virtual_dispatchers = true}, [&]() -> Task<> {
    const std::size_t count = co_await (pair | flows::flow_on(dispatchers::cpu()) | flows::count());
    EXPECT_EQ(count, 2);
  });
}

}  // namespace
}  // namespace galpi

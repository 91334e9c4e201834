// What becomes of the work that a flow's callables return, and of a flow that a body returns.

#include "helpers.hpp"
#include "support/lazy.hpp"

namespace galpi::flow_tests {
namespace {

template <class T>
Lazy<T> lazily(T value) {
  co_return value;
}

Lazy<int> add_lazily(Ints& seen, int element) {
  seen.push_back(element);
  co_return element;
}

TEST(ReturnedWork, OperatorsAwaitForeignTasks) {
  Ints seen;
  const auto note = [&](int x) { return add_lazily(seen, x); };
  run_test(flow_of(1, 2) | flows::on_start([&] { return note(0); }) | flows::on_each(note) |
           flows::filter([](int x) { return lazily(x > 1); }) |
           flows::map([](int x) { return lazily(x * 10); }) |
           flows::flat_map_concat([](int x) { return lazily(flow_of(x, x + 1)); }) |
           flows::collect(note));
  EXPECT_THAT(seen, ElementsAre(0, 1, 2, 20, 21));
}

TEST(ReturnedWork, FlowIsAValueWhereOneIsTaken) {
  const Flow<int> given = run_blocking([](Scope& scope) -> Task<Flow<int>> {
    co_return co_await scope.async(coroutine_scope(breaking)).await();
  });
  EXPECT_EQ(story(given), "1 broken");
}

}  // namespace
}  // namespace galpi::flow_tests

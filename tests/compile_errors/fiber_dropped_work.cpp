// needs: galpi::fiber

#include <galpi/fiber.hpp>

using namespace galpi;

Task<> work();

void mistakes() {
  // error: in_fiber takes a plain function
  auto task = in_fiber([] { return std::suspend_always(); });
  // error: on_thread_stack takes a plain function
  auto other = this_fiber::on_thread_stack([] { return work(); });
  // error: the body of a StackfulGenerator is a plain function
  StackfulGenerator<int> numbers([](auto& /*yield*/) { return work(); });
}

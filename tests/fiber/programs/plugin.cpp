#include "plugin.hpp"

#include <memory>

#include <galpi/coro.h>
#include <galpi/fiber/detail/pooled_stack.hpp>
#include <galpi/fiber/stackful_generator.hpp>
#include <galpi/fiber/thread_stack.hpp>

using galpi::detail::PooledStack;
using Numbers = galpi::StackfulGenerator<int>;

constinit const FiberPlugin fiber_plugin{
    .call_on_fiber =
        [](void (*function)(void*), void* argument) {
          galpi_coro* coro = nullptr;
          galpi_coro_create(&coro, function, argument, 0);
          galpi_coro_resume(coro, nullptr);
          galpi_coro_destroy(coro);
        },
    .take_stack = [](std::size_t size) -> void* { return new PooledStack(size); },
    .give_stack_back = [](void* stack) -> void* {
      return std::unique_ptr<PooledStack>(static_cast<PooledStack*>(stack))->bottom();
    },
    .is_on_fiber_stack = galpi::this_fiber::is_on_fiber_stack,
    .make_generator = []() -> void* {
      return new Numbers([](Numbers::Yield& yield) {
        for (int number = 1; number <= 3; ++number) yield(number);
      });
    },
    .sum_and_destroy =
        [](void* generator) {
          const std::unique_ptr<Numbers> numbers(static_cast<Numbers*>(generator));
          int sum = 0;
          for (const int number : *numbers) sum += number;
          return sum;
        },
};

#include "plugin.hpp"

#include <memory>

#include <galpi/coro.h>
#include <galpi/fiber/detail/pooled_stack.hpp>

using galpi::detail::PooledStack;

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
};

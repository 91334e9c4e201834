#pragma once

// Everything in galpi::fiber but its C API, which is <galpi/coro.h>.

#include <galpi/fiber/in_fiber.hpp>
#include <galpi/fiber/stack.hpp>
#include <galpi/fiber/stackful_generator.hpp>
#include <galpi/fiber/thread_stack.hpp>

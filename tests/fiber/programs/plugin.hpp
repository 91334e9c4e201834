#pragma once

#include <cstddef>

struct FiberPlugin {
  void (*call_on_fiber)(void (*function)(void*), void* argument);
  void* (*take_stack)(std::size_t size);
  /// Gives the stack's lowest address.
  void* (*give_stack_back)(void* stack);
  bool (*is_on_fiber_stack)();
  /// A generator of 1, 2 and 3.
  void* (*make_generator)();
  int (*sum_and_destroy)(void* generator);
};

/// What plugin.cpp exports.
extern "C" const FiberPlugin fiber_plugin;

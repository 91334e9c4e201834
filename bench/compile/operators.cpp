// What the compile_flow workloads compile: a pipeline of ten operators.

#include <chrono>
#include <functional>
#include <vector>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

Task<std::vector<int>> ten_operators(const Flow<int>& source, int& seen) {
  return source | flows::map([](int value) { return value * 3; }) |
         flows::filter([](int value) { return value % 2 == 0; }) | flows::drop(1) |
         flows::distinct_until_changed() | flows::on_each([&seen](int /*value*/) { ++seen; }) |
         flows::scan(0, std::plus()) | flows::buffer(16) | flows::debounce(1ms) | flows::take(10) |
         flows::to_vector();
}

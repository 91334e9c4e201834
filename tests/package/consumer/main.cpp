#include <chrono>
#include <galpi/galpi.hpp>

int main() {
  return galpi::run_blocking([]() -> galpi::Task<int> {
    co_await galpi::delay(std::chrono::milliseconds(1));
    co_return 0;
  });
}

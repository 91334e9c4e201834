// A million coroutines wait at once, and are then cancelled.

#include <sys/resource.h>

#include <chrono>
#include <iostream>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr long count = 1'000'000;

struct Census {
  long waiting = 0;
  long cleaned_up = 0;
};

struct Cleanup {
  ~Cleanup() { ++census.cleaned_up; }

  Census& census;
};

Task<> wait_an_hour(Census& census) {
  const Cleanup cleanup{census};
  ++census.waiting;
  co_await delay(1h);
}

long peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

long milliseconds_since(Clock::time_point start) { return (Clock::now() - start) / 1ms; }

int main() {
  Census census;
  run_blocking([&](Scope& scope) -> Task<> {
    const long bytes_before = peak_resident_bytes();
    Clock::time_point start = Clock::now();
    const Job parent = scope.launch([&](Scope& children) {
      for (long i = 0; i < count; ++i) children.launch(wait_an_hour(census));
    });
    while (census.waiting < count) co_await yield();
    const long bytes = peak_resident_bytes() - bytes_before;
    std::cout << census.waiting << " coroutines are waiting after " << milliseconds_since(start)
              << " ms\nthey hold " << bytes / 1'000'000 << " MB, " << bytes / count
              << " bytes each\n";

    start = Clock::now();
    co_await parent.cancel_and_join();
    std::cout << census.cleaned_up << " were cancelled and cleaned up in "
              << milliseconds_since(start) << " ms\n";
  });
}

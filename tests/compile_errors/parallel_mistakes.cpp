#include <functional>
#include <string>
#include <vector>

#include <galpi/job/parallel.hpp>

// error: For jobs that are running already, use await_all or join_all
void jobs(const galpi::Deferred<int>& first, const galpi::Deferred<int>& second) {
  galpi::when_all(first, second);
}

// error: when_all takes no context
void context() {
  galpi::when_all(galpi::dispatchers::cpu(), [] {}, [] {});
}

// error: parallel_for takes a range
void count() {
  galpi::parallel_for(10, [](int /*index*/) {});
}

// error: so it must not be mutable
void shared_counter(std::vector<int>& numbers) {
  static_cast<void>(galpi::parallel_for(numbers, [next = 0](int& one) mutable { one = ++next; }));
}

// error: cannot write to the bits of a vector<bool>
void bits(std::vector<bool>& flags) {
  static_cast<void>(galpi::parallel_for(flags, [](auto flag) { flag = true; }));
}

// error: parallel_reduce combines two totals
void totals(const std::vector<int>& numbers) {
  const auto append = [](std::vector<int> all, int one) { return all.push_back(one), all; };
  static_cast<void>(galpi::parallel_reduce(numbers, std::vector<int>(), std::identity(), append));
}

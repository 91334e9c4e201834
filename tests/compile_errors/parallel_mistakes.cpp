#include <functional>
#include <string>
#include <vector>

#include <galpi/job/parallel.hpp>

// error: For jobs that are running already, use await_all or join_all
void jobs(const galpi::Deferred<int>& first, const galpi::Deferred<int>& second) {
  galpi::when_all(first, second);
}

// error: parallel_reduce combines two totals
void totals(const std::vector<int>& numbers) {
  const auto append = [](std::vector<int> all, int one) { return all.push_back(one), all; };
  static_cast<void>(galpi::parallel_reduce(numbers, std::vector<int>(), std::identity(), append));
}

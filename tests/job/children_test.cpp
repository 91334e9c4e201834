// A job's children are read in batches, while others come and go.

#include <atomic>
#include <deque>
#include <vector>

#include <galpi/job/owned_scope.hpp>

#include "support/joining_thread.hpp"
#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

TEST(Children, ThoseThatStayAreEachListedOnceAndInOrder) {
  CoroutineScope scope(supervising, dispatchers::unconfined());
  const auto add = [&] { return scope.launch(await_cancellation()); };
  for (int round = 0; round < stress_rounds(10); ++round) {
    std::vector<Job> staying;
    std::deque<Job> leaving;
    for (int index = 0; index < 5'000; ++index) {
      if (index % 10 == 0) {
        staying.push_back(add());
      } else {
        leaving.push_back(add());
      }
    }
    std::atomic<bool> have_left{false};
    const JoiningThread churn([&] {
      for (const Job& job : leaving) {
        job.cancel();
        add().cancel();
      }
      have_left = true;
    });
    std::vector<std::vector<Job>> lists;
    do {
      lists.push_back(scope.job().children());
    } while (!have_left && lists.size() < 50);
    block_until([&] { return have_left.load(); });
    for (std::vector<Job>& listed : lists) {
      std::erase_if(listed, [](const Job& job) { return job.is_cancelled(); });
      ASSERT_EQ(listed, staying);
    }
    scope.job().cancel_children();
  }
}

}  // namespace
}  // namespace galpi

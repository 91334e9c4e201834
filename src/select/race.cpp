#include <galpi/select/race.hpp>

#include <galpi/select/job_clauses.hpp>
#include <galpi/select/select.hpp>

namespace galpi::detail {
namespace {

Task<std::size_t> first_to_complete(const std::vector<Job>& runners) {
  const auto case_for = [&](std::size_t index) {
    return on_join(runners[index], [index] { return index; });
  };
  std::vector<decltype(case_for(0))> cases;
  cases.reserve(runners.size());
  for (std::size_t index = 0; index < runners.size(); ++index) cases.push_back(case_for(index));
  return select(std::move(cases));
}

}  // namespace

Task<std::size_t> settle_race(std::vector<Job> runners) {
  if (runners.empty()) throw Misuse("a race with no bodies would wait for ever");
  const std::size_t winner = co_await first_to_complete(runners);
  for (const Job& runner : runners) runner.cancel();
  for (const Job& runner : runners) co_await runner.join();
  if (const std::exception_ptr error = runners[winner].outcome()->error()) {
    for (const Job& runner : runners) add_suppressed(error, runner.outcome()->error());
    std::rethrow_exception(error);
  }
  co_return winner;
}

}  // namespace galpi::detail

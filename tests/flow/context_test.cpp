// A flow_on that keeps the dispatcher.

#include "helpers.hpp"

namespace galpi::flow_tests {
namespace {

Task<std::string> current_name() {
  const Context context = co_await current_context();
  const auto* const name = context.get<CoroutineName>();
  co_return name ? name->name() : "none";
}

Task<> log_name(EventLog& log, std::string side) {
  const std::string name = co_await current_name();
  log.add(side + ' ' + name);
}

Task<> collect_named(EventLog& log) {
  return flow_of(1, 2) | flows::on_each([&log](int /*element*/) { return log_name(log, "up"); }) |
         flows::flow_on(CoroutineName("feed")) |
         flows::collect([&log](int /*element*/) { return log_name(log, "down"); });
}

TEST(FlowOn, KeepsItsContextFromTheDownstream) {
  EventLog log;
  run_test(collect_named(log));
  EXPECT_THAT(log.events(), ElementsAre("up feed", "down none", "up feed", "down none"));
}

TEST(FlowOn, WorksInACoroutineThatHasNoJob) {
  EventLog log;
  start_coroutine(collect_named(log), Continuation<void>({}, [&log](const Result<>& outcome) {
                    log.add(outcome.is_success() ? "completed" : "failed");
                  }));
  EXPECT_THAT(log.events(),
              ElementsAre("up feed", "down none", "up feed", "down none", "completed"));
}

TEST(FlowOn, LetsTheDownstreamEmitIntoAnOuterFlow) {
  const Flow<int> outer = flow<int>([](Out out) {
    return flow_of(1, 2) | flows::flow_on(CoroutineName("feed")) |
           flows::collect([&out](int element) { return out.emit(10 * element); });
  });
  EXPECT_EQ(story(outer), "10 20 completed");
}

/// Operators whose upstream calls the downstream from inside a scope of its own.
std::vector<Flow<int>> scoped_numbers() {
  return {flow_of(1, 2, 3) | flows::flow_on(CoroutineName("feed")),
          flow_of(1, 2, 3) | flows::zip(flow_of(0, 0, 0), std::plus())};
}

TEST(Downstream, MayCancelTheJobThatItRunsIn) {
  for (const Flow<int>& numbers : scoped_numbers()) {
    Ints seen;
    const auto see_and_cancel = [&](int element) -> Task<> {
      seen.push_back(element);
      const Job job = co_await current_job();
      job.cancel();
    };
    run_test([&](Scope& scope) -> Task<> {
      const Job job = scope.launch(numbers | flows::collect(see_and_cancel));
      co_await job.join();
      EXPECT_TRUE(job.is_cancelled());
    });
    EXPECT_THAT(seen, ElementsAre(1));
  }
}

TEST(Downstream, LaunchesIntoAScopeThatOutlastsTheElement) {
  const auto launch_work = [](int /*element*/) -> Task<> {
    Scope scope = co_await current_scope();
    scope.launch(delay(60ms));
  };
  for (const Flow<int>& numbers : scoped_numbers()) {
    run_test([&](TestScope& test) -> Task<> {
      co_await coroutine_scope(numbers | flows::collect(launch_work));
      EXPECT_EQ(test.elapsed(), 60ms);
    });
  }
}

TEST(FlowOn, AnUpstreamThatCancelsItsJobIsNoSuccess) {
  const auto quits = flow<int>([](Out /*out*/) -> Task<> {
    const Job job = co_await current_job();
    job.cancel();
  });
  EXPECT_EQ(story(quits | flows::flow_on(CoroutineName("feed"))), "cancelled");
}

}  // namespace
}  // namespace galpi::flow_tests

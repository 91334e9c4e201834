// A Deferred of a class that is not yet complete where the Deferred is declared.

#include <galpi/job/deferred.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

struct Countdown {
  int number = 0;
  Deferred<Countdown> rest;
};

Countdown count_down(Scope& scope, int from) {
  if (from == 0) return {};
  return {from, scope.async([&scope, from] { return count_down(scope, from - 1); })};
}

TEST(IncompleteValue, MayHoldADeferredOfItself) {
  run_test([](TestScope& test) -> Task<> {
    int total = 0;
    Countdown link = count_down(test, 3);
    while (link.rest) {
      total += link.number;
      link = co_await link.rest.await();
    }
    EXPECT_EQ(total, 6);
  });
}

struct Point;
struct Request {
  CompletableDeferred<Point> answer;
};
struct Point {
  int x;
};

TEST(IncompleteValue, MayBeDefinedLater) {
  const Request request;
  const Deferred<Point> answer = request.answer;
  request.answer.complete({7});
  EXPECT_EQ(answer.get_completed().x, 7);
}

}  // namespace
}  // namespace galpi

// Whether a resource goes back to its pool or is retired, by the way that its lease ends.

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include <gtest/gtest.h>

#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

#include "numbered_resources.hpp"

namespace galpi {
namespace {

using namespace numbered_resources;
using namespace std::chrono_literals;

TEST(ResourcePool, AnErrorOrACancellationRetiresTheResourceUnlessItIsKept) {
  for (const bool is_kept : {false, true}) {
    for (const bool throws : {false, true}) {
      run_test([&]() -> Task<> {
        Factory factory;
        Pool pool({.capacity = 1}, factory.maker());
        const auto borrow = [&]() -> Task<> {
          auto lease = co_await pool.acquire();
          if (is_kept) lease.keep();
          if (throws) throw std::runtime_error("halfway");
          co_await await_cancellation();
        };
        (void)co_await outcome_of(with_timeout(1s, borrow));
        EXPECT_EQ(pool.status(), PoolStatus{.idle = is_kept ? 1U : 0U});
        EXPECT_EQ(factory.alive, is_kept ? 1 : 0);
      });
    }
  }
}

enum class Use : std::uint8_t { finishes, throws, throws_cancelled, is_cancelled };

Task<> use_resource(Use use) {
  co_await yield();
  if (use == Use::throws) throw std::runtime_error("halfway");
  if (use == Use::throws_cancelled) throw Cancelled();
  if (use == Use::is_cancelled) co_await await_cancellation();
}

Task<> use_parameter([[maybe_unused]] Lease<Resource> lease, Use use) {
  co_await use_resource(use);
}

// These are destroyed when the stack is no longer unwinding.
TEST(ResourcePool, TheSameHoldsForAParameterACaptureAndAnObjectOfAScope) {
  using Hold = Task<> (*)(Scope&, Lease<Resource>, Use);
  const Hold as_parameter = [](Scope& /*scope*/, Lease<Resource> lease, Use use) {
    return use_parameter(std::move(lease), use);
  };
  const Hold in_when_all = [](Scope& /*scope*/, Lease<Resource> lease, Use use) {
    return [](Task<> child) -> Task<> {
      co_await when_all(std::move(child), yield());
    }(use_parameter(std::move(lease), use));
  };
  const Hold as_capture = [](Scope& scope, Lease<Resource> lease, Use use) {
    scope.launch([lease = std::move(lease), use] { return use_resource(use); });
    return use_resource(Use::finishes);
  };
  const Hold as_object = [](Scope& scope, Lease<Resource> lease, Use use) {
    (void)scope.make<Lease<Resource>>(std::move(lease));
    return use_resource(use);
  };
  for (const Hold hold : {as_parameter, in_when_all, as_capture, as_object}) {
    for (const Use use : {Use::finishes, Use::throws, Use::throws_cancelled, Use::is_cancelled}) {
      run_test([&]() -> Task<> {
        Factory factory;
        Pool pool({.capacity = 1}, factory.maker());
        auto lease = co_await pool.acquire();
        const auto borrow = [&](Scope& scope) { return hold(scope, std::move(lease), use); };
        (void)co_await outcome_of(with_timeout(1s, borrow));
        EXPECT_EQ(pool.status(), PoolStatus{.idle = use == Use::finishes ? 1U : 0U})
            << "use " << static_cast<int>(use);
      });
    }
  }
}

Task<> use_reference(Resource& /*resource*/, Use use) { return use_resource(use); }

TEST(ResourcePool, AnInterruptionThatTheLeaseOutlivesRetiresTheResourceToo) {
  using Work = Task<> (*)(const Lease<Resource>&, Use);
  const Work caught = [](const Lease<Resource>& lease, Use use) -> Task<> {
    const Use ending = use == Use::is_cancelled ? Use::throws : use;
    (void)co_await outcome_of(use_reference(*lease, ending));
  };
  const Work in_grandchild = [](const Lease<Resource>& lease, Use use) -> Task<> {
    Resource& resource = *lease;
    const auto limit = [&]() -> Task<> {
      (void)co_await outcome_of(with_timeout_or_null(1s, use_reference(resource, use)));
    };
    co_await coroutine_scope(
        [&](Scope& scope) { scope.launch([&](Scope& child) { child.launch(limit); }); });
  };
  const Work limited = [](const Lease<Resource>& lease, Use use) -> Task<> {
    (void)co_await outcome_of(with_timeout_or_null(1s, use_reference(*lease, use)));
  };
  const Work used_inside = [](const Lease<Resource>& lease, Use use) -> Task<> {
    const auto body = [&] { return use_reference(*lease, use); };
    (void)co_await outcome_of(with_timeout_or_null(1s, body));
  };
  const Work in_children = [](const Lease<Resource>& lease, Use use) -> Task<> {
    (void)co_await outcome_of(with_timeout(1s, when_all(use_reference(*lease, use), yield())));
  };
  for (const Work work : {caught, in_grandchild, limited, used_inside, in_children}) {
    for (const Use use : {Use::finishes, Use::throws, Use::is_cancelled}) {
      run_test([&]() -> Task<> {
        Factory factory;
        Pool pool({.capacity = 1}, factory.maker());
        {
          const auto lease = co_await pool.acquire();
          co_await work(lease, use);
        }
        EXPECT_EQ(pool.status(), PoolStatus{.idle = use == Use::finishes ? 1U : 0U})
            << "use " << static_cast<int>(use);
      });
    }
  }
}

TEST(ResourcePool, RetiresAfterACancellationThatTheBorrowerStops) {
  run_test([]() -> Task<> {
    Factory factory;
    Pool pool({.capacity = 1}, factory.maker());
    (void)co_await with_timeout_or_null(1s, [&]() -> Task<> {
      const auto lease = co_await pool.acquire();
      EXPECT_TRUE((co_await outcome_of(use_reference(*lease, Use::is_cancelled))).is_cancelled());
    });
    EXPECT_EQ(pool.status(), PoolStatus{});
  });
}

TEST(ResourcePool, RetiresAfterTheCaughtErrorOfAnOperationThatIsNoTask) {
  run_test([]() -> Task<> {
    Factory factory;
    Pool pool({.capacity = 1}, factory.maker());
    const Channel<int> replies;
    replies.close();
    for (const int number : {1, 2}) {
      auto lease = co_await pool.acquire();
      EXPECT_EQ(lease->number, number);
      if (number == 1) {
        EXPECT_THROW(co_await replies.receive(), ChannelClosed);
      } else {
        EXPECT_TRUE((co_await outcome_of(replies.receive())).is_failure());
      }
    }
    EXPECT_EQ(pool.status(), PoolStatus{});
  });
}

TEST(ResourcePool, SeesTheLoserOfARaceButNotWhatCameBeforeTheLeaseOrBesideIt) {
  run_test([](TestScope& test) -> Task<> {
    Factory factory;
    Pool pool({.capacity = 1}, factory.maker());
    {
      const auto lease = co_await pool.acquire();
      co_await race(use_reference(*lease, Use::is_cancelled), delay(1ms));
    }
    EXPECT_EQ(pool.status(), PoolStatus{});
    const Job user = test.launch([&]() -> Task<> {
      (void)co_await with_timeout_or_null(1ms, await_cancellation());
      const auto lease = co_await pool.acquire();
      EXPECT_EQ(lease->number, 2);
      co_await delay(1s);
    });
    (void)co_await with_timeout_or_null(5ms, await_cancellation());
    co_await user.join();
    EXPECT_EQ(pool.status(), PoolStatus{.idle = 1});
  });
}

TEST(ResourcePool, ALeaseInAResultThatNobodyTakesGoesBack) {
  Factory factory;
  Pool pool({.capacity = 1}, factory.maker());
  run_test([&](TestScope& test) {
    (void)test.async([&]() -> Task<Lease<Resource>> {
      auto lease = co_await pool.acquire();
      EXPECT_EQ(lease->number, 1);
      co_return lease;
    });
  });
  EXPECT_EQ(pool.status(), PoolStatus{.idle = 1});
}

TEST(ResourcePool, ACancelledBorrowerThatFinishesGivesTheResourceBack) {
  run_test([]() -> Task<> {
    Factory factory;
    Pool pool({.capacity = 1}, factory.maker());
    co_await with_timeout(1s, [&]() -> Task<> {
      const auto lease = co_await pool.acquire();
      co_await non_cancellable(delay(2s));
    });
    EXPECT_EQ(pool.status(), PoolStatus{.idle = 1});
  });
}

TEST(ResourcePool, ALeaseThatReachesNobodyGoesBackFit) {
  explore({.schedules = 200, .has_failed = testing::Test::HasFailure},
          [](TestScope& test) -> Task<> {
            Factory factory;
            Pool pool({.capacity = 1}, factory.maker());
            co_await number_of_next(pool);
            const Job borrower = test.launch([&]() -> Task<> {
              (co_await with_timeout(1s, race(pool.acquire(), pool.acquire()))).release();
            });
            test.may_cancel(borrower);
            co_await borrower.join();
            EXPECT_EQ(pool.status(), PoolStatus{.idle = 1});
            EXPECT_EQ(factory.made, 1);
          });
}

}  // namespace
}  // namespace galpi

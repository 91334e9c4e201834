#include <array>
#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <galpi/test.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

/// A stock of items, with a count of takers that only the lock guards, also while one unwinds.
struct Stock {
  Task<> take() {
    Permit guard = co_await mutex.lock();
    ++takers;
    const OnExit leave([&] {
      EXPECT_TRUE(guard && mutex.is_locked());
      --takers;
    });
    co_await changed.wait(guard, [this] { return items > 0; });
    --items;
    ++taken;
  }

  Task<> add() {
    const Permit guard = co_await mutex.lock();
    ++items;
    changed.notify_one();
    co_await yield();
  }

  Mutex mutex;
  ConditionVariable changed;
  int items = 0;
  int takers = 0;
  int taken = 0;
};

TEST(ConditionVariable, NotifiesInOrderOfArrivalAndMayThenBeDestroyed) {
  SharedMutex mutex;
  auto condition = std::make_unique<ConditionVariable>();
  EventLog log;
  const auto await_notice = [&](const char* name, Task<Permit> locking) -> Task<> {
    Permit guard = co_await locking;
    co_await condition->wait(guard);
    EXPECT_FALSE(mutex.try_lock());
    log.add(name);
  };
  run_test([&](TestScope& test) {
    condition->notify_one();
    test.launch(await_notice("a", mutex.lock()));
    test.launch(await_notice("b", mutex.lock_shared()));
    test.launch(await_notice("c", mutex.lock()));
    test.run_current();
    condition->notify_one();
    test.run_current();
    log.add("all");
    condition->notify_all();
    condition.reset();
  });
  EXPECT_EQ(log.events(), (Texts{"a", "all", "b", "c"}));
}

TEST(ConditionVariable, ACancelledWaiterPassesItsNotificationOn) {
  for (const bool is_retaking : {false, true}) {
    Stock stock;
    run_test([&](TestScope& test) {
      const Job first = test.launch(stock.take());
      test.launch(stock.take());
      test.run_current();
      const Permit guard = stock.mutex.try_lock();
      ++stock.items;
      stock.changed.notify_one();
      if (is_retaking) test.run_current();
      first.cancel();
      test.run_current();
    });
    EXPECT_EQ(stock.taken, 1);
  }
}

TEST(ConditionVariable, ATimeoutComesBackOnlyWithTheLock) {
  Stock stock;
  run_test([&](TestScope& test) -> Task<> {
    Permit guard = co_await stock.mutex.lock();
    test.launch([&]() -> Task<> {
      const Permit other = co_await stock.mutex.lock();
      co_await delay(5s);
    });
    const bool was_notified = co_await with_timeout_or_null(1s, stock.changed.wait(guard));
    EXPECT_FALSE(was_notified);
    EXPECT_EQ(test.elapsed(), 5s);
    EXPECT_TRUE(guard && stock.mutex.is_locked());
  });
  EXPECT_FALSE(stock.mutex.is_locked());
}

TEST(ConditionVariable, ACancelledParentThatHoldsTheLockDoesNotDeadlockItsChild) {
  Stock stock;
  run_test(with_timeout_or_null(2s, [&](Scope& scope) -> Task<> {
    const Job child = scope.launch(stock.take());
    co_await delay(1s);
    const Permit guard = co_await stock.mutex.lock();
    co_await await_cancellation();
  }));
  EXPECT_EQ(stock.takers, 0);
  EXPECT_FALSE(stock.mutex.is_locked());
}

TEST(ConditionVariable, AGuardIsLentHoweverItWasTaken) {
  for (const int way : {0, 1, 2, 3}) {
    Stock stock;
    run_test(with_timeout_or_null(2s, [&](Scope& scope) -> Task<> {
      const Job child = scope.launch(stock.take());
      co_await delay(1s);
      Permit guard;
      if (way == 0) guard = stock.mutex.try_lock();
      if (way == 1) guard = co_await with_timeout(1s, stock.mutex.lock());
      if (way == 2) guard = co_await scope.async(stock.mutex.lock()).take();
      if (way == 3) {
        co_await with_timeout(1s, [&]() -> Task<> { guard = co_await stock.mutex.lock(); });
      }
      EXPECT_TRUE(guard);
      co_await await_cancellation();
    }));
    EXPECT_EQ(stock.takers, 0);
    EXPECT_FALSE(stock.mutex.is_locked());
  }
}

/// Readers and writers that wait for ever, and check in their destructors that the lock keeps
/// them apart.
struct Board {
  /// Each letter of `roles` is a generation: `r` reads and `w` writes.
  Task<> wait_with_children(std::string roles) {
    co_await coroutine_scope([&](Scope& scope) -> Task<> {
      Job child;
      if (roles.size() > 1) child = scope.launch(wait_with_children(roles.substr(1)));
      const bool writes = roles.front() == 'w';
      Permit guard;
      if (writes) guard = co_await mutex.lock();
      if (!writes) guard = co_await mutex.lock_shared();
      const OnExit leave([&] {
        EXPECT_TRUE(guard);
        EXPECT_FALSE(is_written);
        if (writes) ++version;
        seen += version;
      });
      co_await changed.wait(guard, [] { return false; });
    });
  }

  Task<> write() {
    const Permit guard = co_await mutex.lock();
    is_written = true;
    const OnExit leave([&] { is_written = false; });
    ++version;
    co_await yield();
  }

  SharedMutex mutex;
  ConditionVariable changed;
  bool is_written = false;
  int version = 0;
  std::atomic<int> seen = 0;
};

constexpr std::array generations{"www", "rw", "wr", "rr", "rww", "wrw", "rwr", "rrw"};

TEST(ConditionVariable, AReaderLendsToAWriterAndToAReaderBehindAWriter) {
  for (const char* const child_role : {"w", "r"}) {
    Board board;
    run_test([&](TestScope& test) -> Task<> {
      const Job parent = test.launch([&](Scope& scope) -> Task<> {
        const Job child = scope.launch(board.wait_with_children(child_role));
        co_await delay(1s);
        const Permit guard = co_await board.mutex.lock_shared();
        co_await await_cancellation();
      });
      co_await delay(2s);
      test.launch(board.write());
      co_await delay(1s);
      parent.cancel();
    });
    EXPECT_TRUE(board.mutex.try_lock());
  }
}

TEST(ConditionVariable, ANotificationThatABuilderCannotPassOnGoesToTheNextWaiter) {
  Stock stock;
  run_test([&](TestScope& test) -> Task<> {
    const Job first = test.launch([&]() -> Task<> {
      Permit guard = co_await stock.mutex.lock();
      const Job self = co_await current_job();
      const auto has_item = [&] {
        if (stock.items > 0) self.cancel();  // As another thread might at this moment.
        return stock.items > 0;
      };
      co_await with_timeout(1h, stock.changed.wait(guard, has_item));
      ADD_FAILURE() << "it was not cancelled";
    });
    co_await delay(1s);
    test.launch(stock.take());
    co_await delay(1s);
    co_await stock.add();
  });
  EXPECT_EQ(stock.taken, 1);
}

TEST(ConditionVariable, JoiningAWaiterUnderTheLockIsReportedAsADeadlock) {
  Stock stock;
  const std::string report = thrown_by([&] {
    run_test([&](TestScope& test) -> Task<> {
      const Job waiter = test.launch([&]() -> Task<> {
        Permit own = co_await stock.mutex.lock();
        co_await stock.changed.wait(own);
      });
      co_await delay(1s);
      const Permit guard = co_await stock.mutex.lock();
      co_await waiter.cancel_and_join();
    });
  });
  EXPECT_THAT(report, HasSubstr("a mutex, held by #"));
}

TEST(ConditionVariable, ThrowsWithTheLockAsItWas) {
  Stock stock;
  Permit guard;
  EXPECT_THAT(thrown_by([&] { run_blocking(stock.changed.wait(guard)); }),
              names_misuse("needs a guard that holds its lock"));
  guard = stock.mutex.try_lock();
  const auto broken = []() -> bool { throw std::runtime_error("broken"); };
  EXPECT_EQ(thrown_by([&] { run_blocking(stock.changed.wait(guard, broken)); }),
            described("broken"));
  EXPECT_TRUE(guard);
}

TEST(ConditionVariableExplored, AnItemReachesSomeTakerWhoeverIsCancelled) {
  explore({.schedules = 400}, [](TestScope& test) -> Task<> {
    auto& stock = test.make<Stock>();
    const Job first = test.launch(stock.take());
    const Job second = test.launch(stock.take());
    test.may_cancel(first);
    co_await stock.add();
    co_await delay(1s);
    EXPECT_EQ(stock.taken, 1);
    first.cancel();
    second.cancel();
  });
}

TEST(ConditionVariableExplored, ATimeoutThatMeetsANotificationTakesItOrPassesItOn) {
  explore({.schedules = 200}, [](TestScope& test) -> Task<> {
    auto& stock = test.make<Stock>();
    test.may_cancel(test.launch([&]() -> Task<> {
      Permit guard = co_await stock.mutex.lock();
      const auto has_item = [&] { return stock.items > 0; };
      const bool got = co_await with_timeout_or_null(2s, stock.changed.wait(guard, has_item));
      EXPECT_TRUE(guard);
      if (got) ++stock.taken;
    }));
    co_await delay(1s);
    const Job second = test.launch(stock.take());
    co_await delay(1s);
    co_await stock.add();
    co_await delay(1s);
    EXPECT_EQ(stock.taken, 1);
    second.cancel();
  });
}

TEST(ConditionVariableExplored, TheWholeTreeUnwindsFromAnywhere) {
  explore({.schedules = 200}, [](TestScope& test) -> Task<> {
    auto& stock = test.make<Stock>();
    const Job first = test.launch(stock.take());
    const Job second = test.launch(stock.take());
    {
      const Permit guard = co_await stock.mutex.lock();
      co_await yield();
      stock.items = 2;
      stock.changed.notify_all();
    }
    co_await first.join();
    co_await second.join();
    EXPECT_EQ(stock.taken, 2);
  });
}

Task<> cancel_families_among_writers(Board& board, const char* roles, Duration pause) {
  co_await coroutine_scope([&](Scope& scope) -> Task<> {
    const Job one = scope.launch(board.wait_with_children(roles));
    const Job other = scope.launch(board.wait_with_children(roles));
    co_await delay(pause);
    scope.launch(board.write());
    one.cancel();
    other.cancel();
    scope.launch(board.write());
  });
  EXPECT_TRUE(board.mutex.try_lock());
}

TEST(ConditionVariableExplored, FamiliesOfReadersAndWritersUnwindAmongOtherWriters) {
  for (const char* const roles : generations) {
    SCOPED_TRACE(roles);
    explore({.schedules = 40}, [&](TestScope& test) {
      return cancel_families_among_writers(test.make<Board>(), roles, 1s);
    });
  }
}

TEST(ConditionVariableStress, ALentLockStillKeepsReadersAndWritersApart) {
  Board board;
  for (int round = stress_rounds(5); round > 0; --round) {
    for (const char* const roles : generations) {
      run_blocking(dispatchers::cpu(), cancel_families_among_writers(board, roles, 1ms));
    }
  }
}

TEST(ConditionVariableStress, NoNotificationIsLostToACancellation) {
  Stock stock;
  const int rounds = stress_rounds(300);
  run_blocking(with_context(dispatchers::cpu(), [&](Scope& scope) -> Task<> {
    for (int round = 0; round < rounds; ++round) {
      const Job doomed = scope.launch(stock.take());
      const Job other = scope.launch(stock.take());
      co_await yield();
      const Job adder = scope.launch(stock.add());
      co_await doomed.cancel_and_join();
      co_await adder.join();
      Permit guard = co_await stock.mutex.lock();
      const bool is_taken = stock.items == 0;
      guard.release();
      if (is_taken) other.cancel();
      co_await other.join();
    }
  }));
  EXPECT_EQ(stock.taken, rounds);
  EXPECT_EQ(stock.takers, 0);
}

}  // namespace
}  // namespace galpi

#include <atomic>
#include <cstddef>
#include <string>
#include <vector>

#include <galpi/test.hpp>

#include "support/runtime_test.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

/// Holds what `taking` gives for a second, and logs when it got that.
Task<> hold_for_a_second(TestScope& test, EventLog& log, std::string name, Task<Permit> taking) {
  const Permit permit = co_await taking;
  log.add(name + " at " + std::to_string(test.elapsed() / 1s));
  co_await delay(1s);
}

TEST(SeveralPermits, ALargeRequestIsNotOvertaken) {
  Semaphore semaphore(4);
  EventLog log;
  run_test([&](TestScope& test) {
    for (const std::size_t count : {2, 4, 1, 3, 0}) {
      test.launch(hold_for_a_second(test, log, std::to_string(count), semaphore.acquire(count)));
    }
    test.run_current();
    EXPECT_EQ(semaphore.available_permits(), 2);
    EXPECT_FALSE(semaphore.try_acquire());
  });
  EXPECT_EQ(log.events(), (Texts{"2 at 0", "0 at 0", "4 at 1", "1 at 2", "3 at 2"}));
  EXPECT_EQ(semaphore.available_permits(), 4);
}

TEST(SeveralPermits, ACancelledLargeRequestLetsThoseBehindItGo) {
  Semaphore semaphore(3);
  EventLog log;
  run_test([&](TestScope& test) -> Task<> {
    const Permit held = semaphore.try_acquire();
    test.launch(hold_for_a_second(test, log, "a", semaphore.acquire()));
    test.launch(hold_for_a_second(test, log, "b", semaphore.acquire()));
    const auto all = co_await with_timeout_or_null(5s, semaphore.acquire(3));
    EXPECT_FALSE(all);
  });
  EXPECT_EQ(log.events(), (Texts{"a at 5", "b at 5"}));
}

TEST(SeveralPermits, AreDetachedTogetherAndMustExist) {
  Semaphore semaphore(3);
  EXPECT_THAT(thrown_by([&] { static_cast<void>(semaphore.acquire(4)); }),
              names_misuse("of 3 permits can never give 4"));
  EXPECT_THROW(static_cast<void>(semaphore.try_acquire(4)), Misuse);
  semaphore.try_acquire(2).detach();
  EXPECT_FALSE(semaphore.try_acquire(2));
  EXPECT_THROW(semaphore.release(3), Misuse);
  EXPECT_EQ(semaphore.available_permits(), 1);
  semaphore.release(2);
  EXPECT_EQ(semaphore.available_permits(), 3);
}

TEST(SharedMutex, ReadersAndWritersTakeTurnsInOrderOfArrival) {
  SharedMutex mutex;
  EventLog log;
  run_test([&](TestScope& test) {
    for (const std::string name : {"r1", "r2", "w1", "r3", "r4", "w2"}) {
      test.launch(
          hold_for_a_second(test, log, name, name[0] == 'r' ? mutex.lock_shared() : mutex.lock()));
    }
    test.run_current();
    EXPECT_FALSE(mutex.try_lock_shared());
  });
  EXPECT_EQ(log.events(),
            (Texts{"r1 at 0", "r2 at 0", "w1 at 1", "r3 at 2", "r4 at 2", "w2 at 3"}));
  Permit reader = mutex.try_lock_shared();
  EXPECT_TRUE(reader && mutex.try_lock_shared() && !mutex.try_lock());
  EXPECT_THROW(reader.detach(), Misuse);
}

TEST(SyncWaits, ShowInTheReportOfAStuckTest) {
  SharedMutex shared;
  Semaphore semaphore(3, 2);
  Event event;
  Latch latch(1);
  Mutex mutex;
  ConditionVariable condition;
  const std::string report = thrown_by([&] {
    run_test([&](TestScope& test) -> Task<> {
      const Permit writer = co_await shared.lock();
      test.launch(shared.lock_shared());
      test.launch(shared.lock());
      test.launch(semaphore.acquire(2));
      test.launch(event.wait());
      test.launch(latch.wait());
      Permit guard = co_await mutex.lock();
      co_await condition.wait(guard);
    });
  });
  for (const char* wait :
       {"a shared mutex, to read, held by #", "a shared mutex, to write",
        "2 of a semaphore's 3 permits", "an event", "a latch", "a condition variable"}) {
    EXPECT_THAT(report, HasSubstr(wait));
  }
}

/// A Semaphore and a SharedMutex, with checks that they let in no more than they should.
struct CheckedLocks {
  Task<> use(std::size_t count) {
    {
      const Permit permit = co_await semaphore.acquire(count);
      const OnExit leave([&] { in_use -= count; });
      EXPECT_LE(in_use += count, 3);
      co_await yield();
    }
    const bool writes = count == 3;
    auto locking = writes ? mutex.lock() : mutex.lock_shared();
    const Permit guard = co_await locking;
    const int before = writes ? ++version : version;
    co_await yield();
    EXPECT_EQ(version, before);
  }

  bool are_free() { return semaphore.available_permits() == 3 && mutex.try_lock(); }

  Semaphore semaphore{3};
  std::atomic<std::size_t> in_use{0};
  SharedMutex mutex;
  int version = 0;
};

TEST(SeveralPermitsExplored, NoneIsLostOrMadeUnderCancellation) {
  explore({.schedules = 200}, [](TestScope& test) -> Task<> {
    auto& locks = test.make<CheckedLocks>();
    co_await coroutine_scope([&](Scope& scope) {
      for (const std::size_t count : {2, 3, 1, 3}) test.may_cancel(scope.launch(locks.use(count)));
    });
    EXPECT_TRUE(locks.are_free());
  });
}

TEST(SeveralPermitsStress, NoneIsLostOrMadeUnderCancellation) {
  CheckedLocks locks;
  run_blocking(with_context(dispatchers::cpu(), [&](Scope& scope) -> Task<> {
    for (int round = 0; round < stress_rounds(200); ++round) {
      std::vector<Job> users;
      for (const std::size_t count : {2, 3, 1, 3, 1})
        users.push_back(scope.launch(locks.use(count)));
      co_await yield();
      users[round % users.size()].cancel();
      co_await join_all(users);
    }
  }));
  EXPECT_TRUE(locks.are_free());
}

}  // namespace
}  // namespace galpi

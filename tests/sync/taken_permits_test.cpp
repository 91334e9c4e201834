#include <galpi/sync/mutex.hpp>
#include <galpi/sync/semaphore.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

TEST(TakenPermits, AreGivenBackOneByOneAndNoMore) {
  Semaphore semaphore(3, 2);
  const Permit held = semaphore.try_acquire();
  EXPECT_EQ(semaphore.available_permits(), 0U);
  semaphore.release();
  semaphore.release();
  EXPECT_THAT(thrown_by([&] { semaphore.release(); }), names_misuse("detach()"));
  EXPECT_EQ(semaphore.available_permits(), 2U);
}

TEST(TakenPermits, GoToTheFirstWaiterWhichMayDetachThem) {
  Semaphore signal(1, 1);
  EventLog log;
  const auto wait = [&](const char* name) -> Task<> {
    (co_await signal.acquire()).detach();
    log.add(name);
  };
  run_test([&](TestScope& test) {
    test.launch(wait("first"));
    test.launch(wait("second"));
    test.run_current();
    signal.release();
    test.run_current();
    EXPECT_EQ(log.events(), Texts{"first"});
    signal.release();
  });
  EXPECT_EQ(log.events(), (Texts{"first", "second"}));
  EXPECT_EQ(signal.available_permits(), 0U);  // It may be destroyed like this.
}

TEST(TakenPermits, MustFitTheSemaphore) {
  EXPECT_THAT(thrown_by([] { Semaphore(1, 2); }), names_misuse("cannot begin with 2"));
  EXPECT_THAT(thrown_by([] { Semaphore(1, SIZE_MAX); }), names_misuse("cannot begin with -1"));
  EXPECT_THAT(thrown_by([] { Semaphore(0, 0); }), names_misuse("at least one"));
  EXPECT_THAT(thrown_by([] { Semaphore(SIZE_MAX, 0); }), names_misuse("at least one"));
}

TEST(TakenPermits, CannotComeFromAMutexOrFromNothing) {
  Mutex mutex;
  EXPECT_THAT(thrown_by([&] { mutex.try_lock().detach(); }), names_misuse("Move the guard"));
  EXPECT_FALSE(mutex.is_locked());
  Semaphore semaphore(1, 1);
  semaphore.try_acquire().detach();
  semaphore.release();
  EXPECT_THROW(semaphore.release(), Misuse);
}

}  // namespace
}  // namespace galpi

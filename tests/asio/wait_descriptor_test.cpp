#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>

#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>

#include <galpi/test.hpp>

#include "descriptors.hpp"
#include "loopback.hpp"
#include "support/stress.hpp"

namespace galpi {
namespace {

/// Two connected, blocking descriptors.
struct Ends {
  enum Kind : std::uint8_t { of_sockets, of_pipe };

  explicit Ends(Kind kind = of_sockets) {
    std::array<int, 2> fds{};
    EXPECT_EQ(kind == of_pipe ? pipe(fds.data()) : socketpair(AF_UNIX, SOCK_STREAM, 0, fds.data()),
              0);
    near = fds[0];
    far = fds[1];
  }
  Ends(const Ends&) = delete;
  ~Ends() {
    if (near >= 0) close(near);
    if (far >= 0) close(far);
  }

  int near;
  int far;
};

void put_byte(int fd) { EXPECT_EQ(write(fd, "x", 1), 1); }

void take_byte(int fd) {
  char byte = 0;
  EXPECT_EQ(read(fd, &byte, 1), 1);
}

void fill_socket(int fd) {
  const std::array<char, 4096> bytes{};
  while (send(fd, bytes.data(), bytes.size(), MSG_DONTWAIT) > 0) {
  }
}

void drain_socket(int fd) {
  std::array<char, 4096> bytes{};
  while (recv(fd, bytes.data(), bytes.size(), MSG_DONTWAIT) > 0) {
  }
}

Task<> wake_a_reader(Scope& scope) {
  const Ends ends;
  const Job reader = scope.launch(wait_readable(ends.near));
  co_await until_dump_shows("descriptor " + std::to_string(ends.near) + " to be readable");
  EXPECT_EQ(fcntl(ends.near, F_GETFL) & O_NONBLOCK, 0);
  put_byte(ends.far);
  co_await reader.join();
  co_await wait_readable(ends.near);  // The byte is still there.
  take_byte(ends.near);
}

TEST(WaitDescriptor, WakesOnEveryDispatcherAndLeavesNothingOpen) {
  const int before = count_descriptors();
  run_blocking(wake_a_reader);
  run_blocking(dispatchers::cpu(), wake_a_reader);
  run_blocking(dispatchers::unconfined(), wake_a_reader);
  run_test([](TestScope& test) { return wake_a_reader(test); });
  {
    asio::io_context io;
    run_blocking(io, wake_a_reader);
    asio::thread_pool pool(2);
    run_blocking(asio_dispatcher(asio::make_strand(pool)), wake_a_reader);
  }
  EXPECT_EQ(count_descriptors(), before);
}

TEST(WaitDescriptor, IsWorkOfTheCallersOwnContext) {
  for (const auto start : {CoroutineStart::dispatched, CoroutineStart::undispatched}) {
    const Ends ends;
    asio::io_context io;
    CoroutineScope scope(asio_dispatcher(io.get_executor()));
    const Job reader = scope.launch(start, wait_readable(ends.near));
    io.poll();
    EXPECT_FALSE(io.stopped());
    put_byte(ends.far);
    io.run();
    EXPECT_EQ(ending_of(reader), "success");
  }
}

TEST(WaitDescriptor, UnwindsWhenThatContextIsDestroyed) {
  const Ends ends;
  auto io = std::make_unique<asio::io_context>();
  CoroutineScope scope(asio_dispatcher(io->get_executor()));
  const Job reader = scope.launch(wait_readable(ends.near));
  io->poll();
  io.reset();
  EXPECT_EQ(ending_of(reader), "cancelled");
}

TEST(WaitDescriptor, EndsWhileTheContextsThreadIsBlockedOnIt) {
  const Ends ends;
  asio::io_context io;
  run_blocking(io, [&](Scope& scope) -> Task<> {
    const Job reader = scope.launch(wait_readable(ends.near));
    co_await yield();
    put_byte(ends.far);
    reader.join_blocking();
    EXPECT_EQ(ending_of(reader), "success");
  });
}

TEST(WaitDescriptor, ServesReadersAndAWriterOfOneDescriptor) {
  const Ends ends;
  fill_socket(ends.near);
  run_test({.outside_time = 0s}, [&](TestScope& test) -> Task<> {
    const Job first = test.launch(wait_readable(ends.near));
    const Job second = test.launch(wait_readable(ends.near));
    const Job leaving = test.launch(wait_readable(ends.near));
    const Job writer = test.launch(wait_writable(ends.near));
    co_await delay(1s);
    co_await leaving.cancel_and_join();
    put_byte(ends.far);
    co_await first.join();
    co_await second.join();
    EXPECT_EQ(ending_of(writer), "unfinished");
    take_byte(ends.near);
    drain_socket(ends.far);
    co_await race(wait_readable(ends.near), wait_writable(ends.near));
  });
}

TEST(WaitDescriptor, FollowsANumberThatIsReused) {
  asio::io_context io;
  run_blocking(io, [](Scope& scope) -> Task<> {
    const Ends first;
    const Ends second;
    const auto silent = co_await with_timeout_or_null(1ms, wait_readable(first.near));
    EXPECT_FALSE(silent);
    dup2(second.near, first.near);
    co_await wait_readable(first.far);  // No copy of the old file is left open.
    scope.launch([fd = second.far] { put_byte(fd); });
    co_await wait_readable(first.near);
  });
}

TEST(WaitDescriptor, WakesOnAHangUpAtEitherEnd) {
  Ends unwritten(Ends::of_pipe);
  Ends unread;
  fill_socket(unread.near);
  run_test({.outside_time = 0s}, [&](TestScope& test) -> Task<> {
    const Job reader = test.launch(wait_readable(unwritten.near));
    const Job writer = test.launch(wait_writable(unread.near));
    co_await delay(1s);
    EXPECT_FALSE(reader.is_completed() || writer.is_completed());
    close(std::exchange(unwritten.far, -1));
    close(std::exchange(unread.far, -1));
  });
}

TEST(WaitDescriptor, TakesARegularFileAsReadyAndStaysCancellable) {
  std::FILE* const file = std::tmpfile();
  const auto spin = [&]() -> Task<> {
    for (;;) co_await wait_readable(fileno(file));
  };
  EXPECT_FALSE(run_blocking(with_timeout_or_null(1ms, spin)));
  run_blocking(wait_writable(fileno(file)));
  EXPECT_EQ(std::fclose(file), 0);
}

TEST(WaitDescriptor, NamesADescriptorThatCannotBeWaitedFor) {
  Ends ends(Ends::of_pipe);
  const auto error_of = [](Task<> wait) {
    return thrown_by([&] { run_blocking(std::move(wait)); });
  };
  EXPECT_THAT(error_of(wait_readable(-1)), HasSubstr("descriptor -1, which is not open"));
  EXPECT_THAT(error_of(wait_readable(ends.far)), HasSubstr("not open for reading"));
  EXPECT_THAT(error_of(wait_writable(ends.near)), HasSubstr("not open for writing"));
  const int closed = std::exchange(ends.far, -1);
  close(closed);
  EXPECT_THROW(run_blocking(wait_writable(closed)), std::system_error);
}

TEST(WaitDescriptor, TimesOutInVirtualTime) {
  const Ends ends;
  run_test({.outside_time = 10ms}, [&](TestScope& test) -> Task<> {
    const auto ready = co_await with_timeout_or_null(1h, wait_readable(ends.near));
    EXPECT_FALSE(ready);
    EXPECT_EQ(test.elapsed(), 1h);
  });
}

TEST(WaitDescriptor, HoldsTheClockBackForNoLongerThanItsJump) {
  const Ends ends;
  run_test({.outside_time = 24h}, [&](TestScope& test) -> Task<> {
    const auto ready = co_await with_timeout_or_null(5ms, wait_readable(ends.near));
    EXPECT_FALSE(ready);
    const Job reader = test.launch(wait_readable(ends.near));
    test.advance_time_by(1h);
    co_await reader.cancel_and_join();
    co_await delay(1h);
    EXPECT_EQ(test.elapsed(), 2h + 5ms);
  });
}

TEST(WaitDescriptor, SeesWhatTheTestHasWrittenBeforeTheClockJumps) {
  const auto body = [](TestScope& test) -> Task<> {
    const Ends ends;
    const Job reader = test.launch(with_timeout(1s + 1ns, wait_readable(ends.near)));
    co_await delay(1s);
    put_byte(ends.far);
    co_await reader.join();
    EXPECT_EQ(ending_of(reader), "success");
    EXPECT_EQ(test.elapsed(), 1s);
  };
  run_test({.outside_time = 0s}, body);
  run_test({.unconfined = true, .outside_time = 0s}, body);
  explore({.schedules = 30, .inject_cancellation = false, .outside_time = 0s}, body);
}

TEST(WaitDescriptor, TimesOutInATestThoughAThreadKeepsWakingIt) {
  const Ends ends;
  std::atomic<bool> is_done = false;
  std::thread writer([&] {
    for (; !is_done; std::this_thread::sleep_for(1ms)) send(ends.far, "x", 1, MSG_DONTWAIT);
  });
  const auto read_all = [&]() -> Task<> {
    for (;; drain_socket(ends.near)) co_await wait_readable(ends.near);
  };
  EXPECT_NO_THROW(run_test([&](TestScope& test) -> Task<> {
    co_await with_timeout_or_null(50ms, read_all);
    EXPECT_EQ(test.elapsed(), 50ms);
    co_await with_timeout_or_null(50ms, [&]() -> Task<> {
      for (;; drain_socket(ends.near)) co_await with_timeout(1h, wait_readable(ends.near));
    });
    EXPECT_EQ(test.elapsed(), 100ms);
  }));
  is_done = true;
  writer.join();
}

TEST(WaitDescriptor, SharesOneDuplicateAmongTheWaitersOfAPipe) {
  const Ends ends(Ends::of_pipe);
  run_test([&](TestScope& test) {
    const Job first = test.launch(wait_readable(ends.near));
    test.run_current();
    const int with_one = count_open_now();
    for (int more = 0; more < 100; ++more) test.launch(wait_readable(ends.near));
    test.run_current();
    EXPECT_EQ(count_open_now(), with_one);
    first.cancel();
    put_byte(ends.far);
  });
}

TEST(WaitDescriptor, SharesNothingWithAWaitForTheNumbersEarlierFile) {
  const Ends first;
  const Ends second;
  run_test([&](TestScope& test) -> Task<> {
    const Job stale = test.launch(wait_readable(first.near));
    test.run_current();
    dup2(second.near, first.near);
    const Job fresh = test.launch(wait_readable(first.near));
    test.run_current();
    put_byte(second.far);
    co_await fresh.join();
    EXPECT_EQ(ending_of(stale), "unfinished");
    stale.cancel();
  });
}

TEST(WaitDescriptor, NamesTheLimitWhenNoDescriptorIsLeft) {
  const Ends ends;
  asio::io_context io;
  const auto error_of_wait = [&](int fd, int spare) {
    const DescriptorShortage shortage(spare);
    try {
      run_blocking(io, with_timeout_or_null(1ms, wait_readable(fd)));
    } catch (const std::system_error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  EXPECT_EQ(error_of_wait(ends.near, 20), "");
  EXPECT_THAT(error_of_wait(-1, 20), HasSubstr("not open"));
  EXPECT_THAT(error_of_wait(ends.near, 0),
              HasSubstr("readable, since this process has reached its limit of"));
  EXPECT_EQ(error_of_wait(ends.near, 20), "");
}

TEST(WaitDescriptor, IsEndedByShutdown) {
  const Ends ends;
  const int before = count_descriptors();
  CoroutineScope scope;
  const Job reader = scope.launch(wait_readable(ends.near));
  run_blocking(until_dump_shows("to be readable"));
  EXPECT_EQ(count_descriptors(), before);
  EXPECT_EQ(ending_of(reader), "cancelled");
}

TEST(WaitDescriptor, WorksOnBothSidesOfAFork) {
  run_blocking(wake_a_reader);
  shutdown();  // ThreadSanitizer lets only a process with one thread fork.
  const pid_t child = fork();
  run_blocking(wake_a_reader);
  if (child == 0) {
    shutdown();
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(WaitDescriptor, LeavesNothingOpenWhenCancelledAnywhere) {
  const int before = count_descriptors();
  explore({.schedules = 100}, [](TestScope& test) -> Task<> {
    const Ends ends;
    const Job reader = test.launch(wait_readable(ends.near));
    const Job racer = test.launch(race(wait_readable(ends.near), wait_writable(ends.near)));
    co_await yield();
    put_byte(ends.far);
    co_await reader.join();
    co_await racer.join();
  });
  EXPECT_EQ(count_descriptors(), before);
}

TEST(WaitDescriptor, LosesNoWakeUpAmongThreadsAndCancellations) {
  const int rounds = stress_rounds(300);
  const auto volley = [rounds](int fd) -> Task<> {
    for (int round = 0; round < rounds; ++round) {
      put_byte(fd);
      co_await race(wait_readable(fd), wait_readable(fd));
      take_byte(fd);
    }
  };
  const int before = count_descriptors();
  {
    const std::array<Ends, 4> links;
    asio::thread_pool pool(2);
    run_blocking(dispatchers::cpu(), [&](Scope& scope) {
      for (const Ends& ends : links) {
        scope.launch(volley(ends.near));
        scope.launch(asio_dispatcher(pool.get_executor()), volley(ends.far));
      }
    });
  }
  EXPECT_EQ(count_descriptors(), before);
}

}  // namespace
}  // namespace galpi

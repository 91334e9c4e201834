#include <gmock/gmock.h>

#include <atomic>
#include <string>
#include <thread>

#include <galpi/fiber.hpp>
#include <galpi/test.hpp>

namespace galpi {
namespace {

constexpr int wait_line = __LINE__ + 1;
void wait_in_plain_code() { this_fiber::await(await_cancellation()); }

TEST(Dump, ShowsWhereAFiberWaits) {
  std::string dump;
  run_test([&](TestScope& test) {
    test.background_scope().launch(CoroutineName("legacy"), in_fiber(wait_in_plain_code));
    test.run_current();
    dump = dump_coroutines();
  });
  EXPECT_THAT(dump, testing::ContainsRegex("\"legacy\"[^#]*waits for cancellation[^#]*test.cpp:" +
                                           std::to_string(wait_line) +
                                           " in [^#]*in_plain_code.., on a fiber"));
}

// The flag orders nothing, so ThreadSanitizer sees whether the dump alone is safe.
TEST(DumpStress, ReadsAFiberThatHasJustEnteredAScope) {
  std::atomic<bool> is_seen{false};
  const std::jthread dumper([&] {
    while (dump_coroutines().find("on a fiber") == std::string::npos) std::this_thread::yield();
    is_seen.store(true, std::memory_order_relaxed);
  });
  const auto until_seen = [&] {
    while (!is_seen.load(std::memory_order_relaxed)) std::this_thread::yield();
    return 7;
  };
  EXPECT_EQ(run_blocking(in_fiber([&] { return this_fiber::await(coroutine_scope(until_seen)); })),
            7);
}

}  // namespace
}  // namespace galpi

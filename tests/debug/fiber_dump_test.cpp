#include <gmock/gmock.h>

#include <string>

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

}  // namespace
}  // namespace galpi

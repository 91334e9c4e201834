// launch and async of a function and its arguments.

#include <functional>
#include <memory>
#include <ranges>
#include <source_location>
#include <string>

#include <galpi/flow/flow.hpp>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

using namespace std::chrono_literals;

Task<std::string> greet_later(const std::string& name) {
  co_await delay(1s);
  co_return "hello, " + name;
}

struct Greeter {
  Task<std::string> greet(const std::string& name) {
    co_await delay(1s);
    ++greeted;
    co_return "hello, " + name;
  }

  int greeted = 0;
};

constexpr const char* long_name = "a name that is too long for a small string";

TEST(Arguments, AreCopiedAtTheCall) {
  run_test([](TestScope& test) -> Task<> {
    std::string name = "Ada";
    const Deferred<std::string> greeting = test.async(greet_later, name);
    name = "changed";
    const std::string text = co_await greeting.await();
    EXPECT_EQ(text, "hello, Ada");
  });
}

TEST(Arguments, KeepTheTemporaryThatTheyAreConvertedTo) {
  run_test([](TestScope& test) -> Task<> {
    const Deferred<std::string> free = test.async(greet_later, long_name);
    const Deferred<std::string> member = test.async(&Greeter::greet, Greeter(), long_name);
    const std::string from_free = co_await free.await();
    const std::string from_member = co_await member.await();
    EXPECT_EQ(from_free, std::string("hello, ") + long_name);
    EXPECT_EQ(from_member, from_free);
  });
}

TEST(Arguments, GiveAMemberFunctionItsObjectByPointerOrByRef) {
  const auto greeter = std::make_shared<Greeter>();
  run_test([&](TestScope& test) {
    test.launch(&Greeter::greet, greeter, "shared");
    test.launch(&Greeter::greet, greeter.get(), "pointer");
    test.launch(&Greeter::greet, std::ref(*greeter), "ref");
    test.launch(&Greeter::greet, *greeter, "a copy");
  });
  EXPECT_EQ(greeter->greeted, 3);
  EXPECT_EQ(greeter.use_count(), 1);
}

TEST(Arguments, GoToAPlainFunctionInsideTheJob) {
  int total = 0;
  const auto add = [](int& sum, std::unique_ptr<int> a, int b, int c) { sum = *a + b + c; };
  run_test([&](TestScope& test) {
    test.launch(add, std::ref(total), std::make_unique<int>(1), 20, 300);
    EXPECT_EQ(total, 0);
  });
  EXPECT_EQ(total, 321);
}

TEST(Arguments, FollowAContext) {
  run_test([](TestScope& test) -> Task<> {
    const auto name_with = [](std::string suffix) -> Task<std::string> {
      const Context context = co_await current_context();
      co_return context.get<CoroutineName>()->name() + suffix;
    };
    const Deferred<std::string> name = test.async(CoroutineName("upload"), name_with, "!");
    const std::string text = co_await name.await();
    EXPECT_EQ(text, "upload!");
  });
}

TEST(Arguments, AreDestroyedWhenTheJobIsCancelled) {
  const auto held = std::make_shared<int>();
  run_test([&](TestScope& test) -> Task<> {
    const auto hold = [](const std::shared_ptr<int>& /*held*/) { return await_cancellation(); };
    const Job waiting = test.launch(hold, held);
    co_await delay(1s);
    const Job unstarted = test.launch(hold, held);
    EXPECT_EQ(held.use_count(), 3);
    co_await unstarted.cancel_and_join();
    co_await waiting.cancel_and_join();
    EXPECT_EQ(held.use_count(), 1);
  });
}

TEST(Arguments, MayBeAFlow) {
  bool has_source = true;
  run_test([&](TestScope& test) {
    test.launch([&](const Flow<int>& numbers) { has_source = numbers.has_source(); }, Flow<int>());
  });
  EXPECT_FALSE(has_source);
}

TEST(Arguments, DoNotIncludeTheCallersLine) {
  std::size_t count = 1;
  run_test([&](TestScope& test) {
    test.launch([&](auto&&... arguments) { count = sizeof...(arguments); },
                std::source_location::current());
  });
  EXPECT_EQ(count, 0U);
}

// A refusal must look like a missing function to a concept.
template <class... Args>
constexpr bool can_launch = requires(Scope& scope) { scope.launch(std::declval<Args>()...); };

static_assert(can_launch<Task<>> && can_launch<decltype(&greet_later), std::string>);
static_assert(!can_launch<Job> && !can_launch<Flow<int>> && !can_launch<Task<>, Dispatcher>);
static_assert(!can_launch<decltype(&greet_later)> && !can_launch<decltype(&greet_later), int>);
static_assert(!std::is_convertible_v<int, Duration> && !std::is_convertible_v<Task<int>, int>);
static_assert(!std::is_copy_constructible_v<Task<>> && !std::ranges::range<Flow<int>>);
static_assert(!std::is_default_constructible_v<Scope> && sizeof(Task<int>) == sizeof(void*));

}  // namespace
}  // namespace galpi

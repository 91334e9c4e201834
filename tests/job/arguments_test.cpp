// launch and async of a function and its arguments.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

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

struct Name {
  operator std::string() const { return long_name; }
};

TEST(Arguments, KeepTheTemporaryThatTheyAreConvertedTo) {
  run_test([](TestScope& test) -> Task<> {
    const Deferred<std::string> free = test.async(greet_later, Name());
    const Deferred<std::string> member = test.async(&Greeter::greet, Greeter(), Name());
    const std::string from_free = co_await free.await();
    const std::string from_member = co_await member.await();
    EXPECT_EQ(from_free, std::string("hello, ") + long_name);
    EXPECT_EQ(from_member, from_free);
  });
}

struct Log {
  void add(const std::string& line) { lines.push_back(line); }
  void add_const(const std::string& line) const noexcept { lines.push_back(line); }
  void add_to_lvalue(const std::string& line) & { lines.push_back(line); }
  void add_to_const_lvalue(const std::string& line) const& { lines.push_back(line); }

  mutable std::vector<std::string> lines;
};

void add_to(Log* log, const std::string& line) noexcept { log->add(line); }

TEST(Arguments, CopyABufferForAParameterThatOwnsItsText) {
  Log log;
  char buffer[] = "first";
  run_test([&](TestScope& test) {
    test.launch(add_to, &log, buffer);
    test.launch(std::ref(add_to), &log, buffer);
    test.launch(&Log::add, &log, buffer);
    test.launch(&Log::add_const, &log, &buffer[0]);
    test.launch(&Log::add_to_lvalue, std::ref(log), buffer);
    test.launch(&Log::add_to_const_lvalue, &log, buffer);
    test.launch([&](std::optional<std::string> line) { log.add(line.value_or("")); }, buffer);
    test.launch([&](const std::filesystem::path& path) { log.add(path.string()); },
                std::string_view(buffer));
    test.launch(
        [&](std::string line) -> Task<> {
          co_await delay(1s);
          log.add(line);
        },
        buffer);
    buffer[0] = '-';
  });
  EXPECT_EQ(log.lines, std::vector<std::string>(9, "first"));
}

struct ViewsItself {
  ViewsItself(const char* given) : text(given), view(text) {}

  std::string text;
  std::string_view view;
};

TEST(Arguments, MakeAnyOtherClassWhereItIsUsed) {
  bool is_whole = false;
  run_test([&](TestScope& test) {
    test.launch([&](const ViewsItself& made) { is_whole = made.view.data() == made.text.data(); },
                "short");
  });
  EXPECT_TRUE(is_whole);
}

TEST(Arguments, LendABufferToAParameterThatOnlyPoints) {
  std::vector<const void*> seen;
  char buffer[] = "first";
  run_test([&](TestScope& test) {
    test.launch([&](char* text) { seen.push_back(text); }, buffer);
    test.launch([&](std::string_view text) { seen.push_back(text.data()); }, buffer);
    test.launch([&](auto text) -> void { seen.push_back(text); }, buffer);
  });
  EXPECT_EQ(seen, std::vector<const void*>(3, buffer));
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

// Older GCCs try the other overloads' constraints first, and so call the lambda with a Scope.
#if defined(__clang__) || __GNUC__ >= 16
TEST(Arguments, MayGoToAGenericLambdaOrBeOne) {
  int total = 0;
  const auto add = [&](auto more) { total += more; };
  const auto call = [](const std::function<void(int)>& function) { function(300); };
  run_test([&](TestScope& test) {
    test.launch(add, 1);
    test.launch(CoroutineName("named"), add, 20);
    test.launch(call, add);
  });
  EXPECT_EQ(total, 321);
}
#endif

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

class Service {
 public:
  operator Context() const { return {}; }

 private:
  virtual ~Service() = default;  // Nothing can derive from it.
};

static_assert(can_launch<Service&, Task<>>);
static_assert(can_launch<Task<>> && can_launch<decltype(&greet_later), std::string>);
static_assert(!can_launch<Job> && !can_launch<Flow<int>> && !can_launch<Task<>, Dispatcher>);
static_assert(!can_launch<decltype(&greet_later)> && !can_launch<decltype(&greet_later), int>);
static_assert(!std::is_convertible_v<int, Duration> && !std::is_convertible_v<Task<int>, int>);
static_assert(!std::is_copy_constructible_v<Task<>> && !std::ranges::range<Flow<int>>);
static_assert(!std::is_default_constructible_v<Scope> && sizeof(Task<int>) == sizeof(void*));

}  // namespace
}  // namespace galpi

// No error vanishes, and none shows where it does not belong.

#include <unwind.h>

#include <galpi/fiber.hpp>

#include "places.hpp"
#include "support/places.hpp"

namespace galpi::testing_support {

Context with_private_elements_of_another_file();

namespace {

struct Tag : ContextElement {};

}  // namespace

// NOLINTNEXTLINE(misc-use-anonymous-namespace): the other file's must be mangled alike
static int& request() {
  thread_local int id = 0;
  return id;
}

namespace {

TEST(ContextKey, TwoFilesPrivateElementsOfOneNameDiffer) {
  const Context theirs = with_private_elements_of_another_file();
  EXPECT_EQ(theirs.get<Tag>(), nullptr);
  EXPECT_EQ(theirs.get<ThreadLocalValue<request>>(), nullptr);
  EXPECT_FALSE((theirs + Tag()).without<Tag>().without<ThreadLocalValue<request>>().empty());
}

TEST(SuppressedErrors, AHandlerSeesThemAndItsThreadDoesNotKeepThem) {
  auto token = std::make_shared<int>();
  const std::weak_ptr<int> alive = token;
  std::size_t seen = 0;
  const EventLoop loop;
  {
    const CoroutineExceptionHandler handler([&](const Context&, const std::exception_ptr& error) {
      seen = suppressed_errors(error).size();
    });
    CoroutineScope scope(loop.dispatcher() + handler);
    const auto fail = [token = std::move(token)] { throw std::shared_ptr<int>(token); };
    scope.launch(try_finally(fail, fail)).join_blocking();
  }
  EXPECT_EQ(seen, 1U);
  EXPECT_TRUE(alive.expired());
}

TEST_P(Everywhere, SuppressedErrorsComeThroughAChannel) {
  const CoroutineExceptionHandler ignore([](const Context&, const std::exception_ptr&) {});
  Texts seen;
  run([&](Scope& scope) -> Task<> {
    CoroutineScope producers(scope.context() + ignore);
    const auto channel = produce<int>(producers, [](ProducerScope<int>& /*out*/) {
      return try_finally(fail_after(1ms, "body"), fail_after(1ms, "cleanup"));
    });
    seen = suppressed_messages((co_await outcome_of(channel.receive())).error());
  });
  EXPECT_EQ(seen, Texts{"body"});
}

TEST_P(Everywhere, ASharedErrorCollectsNoErrorsOfThoseWhoAwaitIt) {
  const CompletableDeferred<> config;
  config.complete_exceptionally(make_error("config is down"));
  const auto serve = [&](std::string user) -> Task<Texts> {
    try {
      co_await coroutine_scope([&](Scope& scope) -> Task<> {
        scope.launch(CoroutineStart::undispatched, fail_when_cancelled(user.c_str()));
        co_await config.await();
      });
    } catch (const std::runtime_error&) {
      co_return suppressed_messages(std::current_exception());
    }
    co_return {};
  };
  run([&](Scope& scope) -> Task<> {
    for (int count = 0; count < 50; ++count) {
      scope.launch([&, name = std::to_string(count)]() -> Task<> {
        const Texts first = co_await serve(name);
        const Texts second = co_await serve(name + " again");
        EXPECT_EQ(first, Texts{name});
        EXPECT_EQ(second, Texts{name + " again"});
      });
    }
    co_return;
  });
  EXPECT_EQ(suppressed_messages(config.outcome()->error()), Texts{});
}

TEST_P(Everywhere, LaterErrorsReachAHandlerAndThePlainCaller) {
  const auto fail_twice = [](Scope& scope) {
    scope.launch(CoroutineStart::undispatched, fail_when_cancelled("later"));
    scope.launch(fail_after(1ms, "first"));
  };
  const CoroutineExceptionHandler handler(
      [&](const Context& /*context*/, const std::exception_ptr& error) {
        log.add(without_calls(describe_error(error)));
      });
  run(supervisor_scope([&](Scope& scope) { scope.launch(handler, coroutine_scope(fail_twice)); }));
  log.add(thrown_by([&] { run(coroutine_scope(fail_twice)); }));
  EXPECT_EQ(log.events(),
            Texts(2, "std::runtime_error: first\n  suppressed: std::runtime_error: later"));
}

void throw_in_another_language() {
  auto* const error = new _Unwind_Exception{};
  error->exception_class = 0x4f54484552000000;
  error->exception_cleanup = [](_Unwind_Reason_Code, _Unwind_Exception* own) { delete own; };
  _Unwind_RaiseException(error);
}

TEST_P(Everywhere, AForeignExceptionIsAnError) {
  EXPECT_THROW(run(throw_in_another_language), ForeignException);
  EXPECT_THROW(run(in_fiber({.may_migrate = true}, throw_in_another_language)), ForeignException);
  const auto block = [](const Continuation<>& /*unused*/) { throw_in_another_language(); };
  run([&]() -> Task<> {
    const Result<> result = co_await outcome_of(suspend_coroutine(block));
    EXPECT_THAT(ending_of(result), HasSubstr("another language"));
  });
}

TEST_P(Everywhere, DroppingTheLastCompletableDeferredAbandonsItsWaiters) {
  run([&](Scope& scope) -> Task<> {
    std::optional<CompletableDeferred<std::string>> reply(std::in_place);
    const Deferred<std::string> answer = *reply;
    scope.launch([copy = *reply] { return delay(1ms); });
    reply.reset();
    log.add(ending_of(co_await outcome_of(answer.await())));
  });
  EXPECT_THAT(log.events(), testing::ElementsAre(HasSubstr("CompletableDeferred was dropped")));
}

TEST_P(Everywhere, AJobHasOneStopToken) {
  run([](Scope& scope) {
    const Job job = scope.launch(await_cancellation());
    const std::stop_token token = stop_token_of(job);
    EXPECT_TRUE(token == stop_token_of(job));
    job.cancel();
    EXPECT_TRUE(token.stop_requested());
  });
}

TEST(RunTest, FailsOnEveryErrorThatReachesNoHandler) {
  const auto fail = [] { throw std::range_error("stray"); };
  const auto in_own_scope = [&](const Context& context) {
    CoroutineScope scope(supervising, context);
    scope.launch(fail).join_blocking();
  };
  EXPECT_THROW(run_test([&](TestScope& test) { in_own_scope(test.dispatcher()); }),
               std::range_error);
  EXPECT_THROW(run_test([&] { in_own_scope(dispatchers::cpu()); }), std::range_error);
  const auto in_background = [&](TestScope& test) {
    static_cast<void>(test.background_scope().async(CoroutineStart::atomic, fail));
  };
  EXPECT_THROW(run_test(in_background), std::range_error);
}

}  // namespace
}  // namespace galpi::testing_support

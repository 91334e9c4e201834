#include <memory>
#include <utility>

#include "support/runtime_test.hpp"

namespace galpi {
namespace {

struct User : ContextElement {
  explicit User(int user_id) : id(user_id) {}
  int id;
};

int& request_id() {
  thread_local int id = 0;
  return id;
}
using RequestId = ThreadLocalValue<request_id>;

TEST(Context, HasOneElementOfEachTypeAndTheRightSideWins) {
  const Context left = dispatchers::unconfined() + User(1) + CoroutineName("kept");
  const Context sum = left + User(2);
  EXPECT_EQ(left.get<User>()->id, 1);
  EXPECT_EQ(sum.get<User>()->id, 2);
  EXPECT_EQ(sum.get<CoroutineName>()->name(), "kept");
  EXPECT_TRUE(sum.dispatcher() == dispatchers::unconfined());
  EXPECT_TRUE((sum + dispatchers::io()).dispatcher() == dispatchers::io());
  EXPECT_FALSE(sum.without<User>().get<User>());
  EXPECT_TRUE(sum.without<User>().get<CoroutineName>());
  EXPECT_TRUE(Context(User(1)).without<User>().empty());
  EXPECT_FALSE(Context().dispatcher());
}

TEST(Context, IsInheritedByChildrenAndFreedWithThem) {
  struct Token : ContextElement {
    std::shared_ptr<int> share;
  };
  Token token;
  token.share = std::make_shared<int>();
  const auto read_user = []() -> Task<int> {
    const Context context = co_await current_context();
    co_return context.get<User>()->id;
  };
  const int sum = run_blocking(User(1) + token, [&](Scope& scope) -> Task<int> {
    const int inherited = co_await scope.async(read_user).await();
    const int replaced = co_await with_context(User(20), read_user);
    const int restored = co_await read_user();
    co_return inherited + replaced + restored;
  });
  EXPECT_EQ(sum, 22);
  EXPECT_EQ(token.share.use_count(), 1);
}

TEST(ThreadLocalValue, IsSetOnlyWhileItsCoroutineRunsOrUnwinds) {
  std::vector<int> seen;
  const auto note = [&] { seen.push_back(request_id()); };
  run_test([&](TestScope& test) -> Task<> {
    const Job job = test.launch(RequestId(1), [&]() -> Task<> {
      const OnExit guard(note);
      note();
      request_id() = 9;
      co_await yield();
      co_await with_context(RequestId(2), note);
      note();
      co_await await_cancellation();
    });
    co_await yield();
    note();
    co_await delay(1s);
    co_await job.cancel_and_join();
    note();
  });
  EXPECT_EQ(seen, (std::vector{1, 0, 2, 1, 1, 0}));
}

TEST(ThreadLocalValue, FollowsItsCoroutineToAnotherThread) {
  const ThreadPool pool(1);
  const auto read = [] { return request_id(); };
  EXPECT_EQ(run_blocking(RequestId(5), with_context(pool.dispatcher(), read)), 5);
  EXPECT_EQ(run_blocking(pool.dispatcher(), read), 0);
}

TEST(Context, EqualsOneWithTheSameDispatcherAndTheVerySameElements) {
  const Context named = CoroutineName("a");
  EXPECT_EQ(named + dispatchers::unconfined(), dispatchers::unconfined() + named);
  EXPECT_EQ(named.without<CoroutineName>(), Context());
  EXPECT_NE(named, named + dispatchers::unconfined());
  EXPECT_NE(named, Context(CoroutineName("a")));
  EXPECT_NE(named, Context());
}

}  // namespace
}  // namespace galpi

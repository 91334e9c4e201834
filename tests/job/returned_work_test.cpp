// What becomes of the work that a body or a callback returns.

#include <coroutine>
#include <future>
#include <string>
#include <type_traits>

#include <galpi/job/exception_handler.hpp>
#include <galpi/job/future.hpp>
#include <galpi/job/try_finally.hpp>

#include "support/lazy.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

Lazy<std::string> note_lazily(Texts& notes, std::string text) {
  if (text.empty()) throw std::runtime_error("no text");
  notes.push_back(text);
  co_return text;
}

TEST(ReturnedWork, ForeignTaskIsAwaited) {
  Texts notes;
  run_blocking([&](Scope& scope) {
    scope.launch([&] { return note_lazily(notes, "returned"); });
    scope.launch(note_lazily(notes, "given"));
    scope.launch(try_finally([] {}, [&] { return note_lazily(notes, "cleanup"); }));
  });
  EXPECT_EQ(notes, (Texts{"returned", "given", "cleanup"}));
}

TEST(ReturnedWork, ForeignTaskGivesItsValueOrErrorOnEveryDispatcher) {
  const std::string text(100, 'x');
  for (const Context& context : {Context(), Context(dispatchers::cpu()), Context(dispatchers::io()),
                                 Context(dispatchers::unconfined())}) {
    Texts notes;
    EXPECT_EQ(run_blocking(context, [&] { return note_lazily(notes, text); }), text);
    EXPECT_THAT(thrown_by([&] { run_blocking(context, [&] { return note_lazily(notes, ""); }); }),
                HasSubstr("no text"));
  }
}

template <class T>
struct ReadyAwaitable {
  struct Awaiter : std::suspend_never {
    T& await_resume() const noexcept { return value; }
    T& value;
  };
  Awaiter operator co_await() && noexcept { return {{}, value}; }
  T value;
};

TEST(ReturnedWork, OnlyAForeignTaskOfAReferenceGivesOne) {
  int number = 7;
  const auto owning = [&] { return ReadyAwaitable<int>{number}; };
  static_assert(std::is_same_v<BodyResult<decltype(owning)>, int>);
  EXPECT_EQ(run_blocking(owning), 7);
  EXPECT_EQ(&run_blocking([&] { return ReadyAwaitable<int&>{number}; }), &number);
}

struct FireAndForget {
  struct promise_type {
    static FireAndForget get_return_object() noexcept { return {}; }
    static std::suspend_never initial_suspend() noexcept { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() noexcept {}
    static void unhandled_exception() noexcept {}
  };
};

TEST(ReturnedWork, CallbackMayReturnWhatRunsByItself) {
  int runs = 0;
  const auto count = [&] { return ++runs; };
  run_blocking([&](Scope& scope) {
    const Job job = scope.launch([] {});
    job.invoke_on_completion([&](const Result<>&) { return scope.launch(count); });
    job.invoke_on_completion([&](const Result<>&) { return scope.async(count); });
    job.invoke_on_completion([&](const Result<>&) { return as_future(scope.async(count)); });
    job.invoke_on_completion([&](const Result<>&) -> FireAndForget {
      count();
      co_return;
    });
  });
  EXPECT_EQ(runs, 4);
}

TEST(ReturnedWork, HandlerMadeFromNothingIsEmpty) {
  using Function = CoroutineExceptionHandler::Function;
  EXPECT_FALSE(Function(nullptr));
  EXPECT_FALSE(Function(std::function<void(const Context&, const std::exception_ptr&)>()));
}

}  // namespace
}  // namespace galpi

#include <coroutine>

#include <galpi/job/deferred.hpp>

struct Foreign {
  struct promise_type {
    Foreign get_return_object();
    std::suspend_never initial_suspend();
    std::suspend_never final_suspend() noexcept;
    void return_value(int value);
    void unhandled_exception();
  };
};

// error: write `co_await galpi::as_awaitable(work)`
Foreign wait(galpi::Deferred<int> deferred) { co_return co_await deferred.await(); }

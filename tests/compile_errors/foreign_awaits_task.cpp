#include <coroutine>

#include <galpi/core/task.hpp>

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
Foreign wait(galpi::Task<int> task) { co_return co_await task; }

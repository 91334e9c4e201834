// A plug-in that links galpi as the build does: by default, statically.

#include "plugin.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <thread>

#include "../../support/on_exit.hpp"

namespace galpi::testing_support {
namespace {

using namespace std::chrono_literals;

CoroutineScope& background() {
  static CoroutineScope scope;
  return scope;
}

class OwnGalpi final : public Plugin {
  void send_ones(const Channel<int>& channel, int count) const override {
    while (count > 0) count -= channel.try_send(1) == ChannelStatus::ok ? 1 : 0;
  }
  [[nodiscard]] Channel<int> make_channel() const override { return Channel<int>(); }
  [[nodiscard]] Task<int> receive_one(Channel<int> channel) const override {
    co_return co_await channel.receive();
  }
  [[nodiscard]] Deferred<int> double_later(Scope& scope, int value) const override {
    return scope.async([value]() -> Task<int> {
      co_await yield();
      co_return 2 * value;
    });
  }
  [[nodiscard]] Job wait_on_own_pool() const override { return background().launch(delay(1h)); }
  [[nodiscard]] Task<std::string> read_name() const override {
    const Context context = co_await current_context();
    co_return context.get<CoroutineName>()->name();
  }
  [[nodiscard]] Task<> lend_local(Scope& scope, bool& has_outlived) const override {
    const auto is_alive = std::make_shared<bool>(true);
    const OnExit local([is_alive] { *is_alive = false; });
    const auto cleanup = [is_alive, &has_outlived]() -> Task<> {
      co_await delay(1ms);
      has_outlived = *is_alive;
    };
    const Job child =
        scope.launch(CoroutineStart::atomic, try_finally(await_cancellation(), cleanup));
    co_await child.join();
  }
  void work_until_unloaded(const Dispatcher& place) const override {
    const auto cleanup = [] { return with_context(dispatchers::io(), delay(100us)); };
    background().launch(place, CoroutineStart::undispatched,
                        try_finally(await_cancellation(), cleanup));
  }
  void launch_and_join(const Dispatcher& place) const override {
    run_blocking(place, yield());
    if (!place.executor().is_unconfined()) run_blocking(place.limited_parallelism(1), yield());
  }
  [[nodiscard]] Task<> wait_in_scopes() const override {
    co_await with_context(dispatchers::cpu(), yield());
    co_await with_timeout(1h, delay(100us));
    co_await when_all([] {}, when_all([] {}, [] {}));
  }
  void touch(const MutableStateFlow<int>& state,
             const MutableSharedFlow<int>& events) const override {
    state.set(run_blocking(state | flows::first()) + 1);
    events.try_emit(state.value());
    run_blocking(events | flows::first());
  }
  void catch_errors() const override {
    struct Own : std::exception {};
    add_suppressed(std::make_exception_ptr(Own()), std::make_exception_ptr(Own()));
  }
  void shut_down() const override { shutdown(); }
};

void use_dispatchers() {
  const EventLoop loop;
  const MainBinding main(loop.dispatcher());
  const ThreadPool pool(2);
  for (const Dispatcher& each :
       {dispatchers::cpu(), dispatchers::io(), dispatchers::main(), dispatchers::unconfined(),
        dispatchers::io().limited_parallelism(1), pool.dispatcher()}) {
    run_blocking(each, [](Scope& scope) {
      for (int count = 0; count < 10; ++count) scope.launch(delay(100us));
    });
  }
}

}  // namespace

extern "C" const Plugin* plugin() {
  static const OwnGalpi instance;
  return &instance;
}

extern "C" void use_one_thread(int coroutines) {
  run_blocking([coroutines](Scope& scope) {
    for (int count = 0; count < coroutines; ++count) scope.launch(yield());
  });
}

extern "C" void use_everything() {
  static_cast<void>(runtime_metrics());
  use_dispatchers();
  set_unhandled_error_reporter([](const UnhandledError& /*report*/) {});
  dump_coroutines_on_signal(SIGUSR1);
  static_cast<void>(run_blocking(with_timeout_or_null(100us, await_termination_signal())));
  add_suppressed(std::make_exception_ptr(std::runtime_error("first")),
                 std::make_exception_ptr(std::runtime_error("later")));
  background().launch(try_finally(await_cancellation(), delay(100us)));
}

/// Keeps using a static object that is made later than the pool, and blocks an io() thread for
/// good.
extern "C" void work_until_exit() {
  static std::atomic<int> ticks = 0;
  static auto* const leaked = new CoroutineScope;
  leaked->launch(dispatchers::io(), [] { std::this_thread::sleep_for(1h); });
  leaked->launch([]() -> Task<> {
    for (;; ++ticks) {
      static const OnExit late([] {
        const int before = ticks;
        std::this_thread::sleep_for(50ms);
        if (ticks != before) std::_Exit(1);
      });
      co_await delay(100us);
    }
  });
  while (ticks < 200) std::this_thread::sleep_for(1ms);
}

}  // namespace galpi::testing_support

// GLib's main loop, which is also GTK's, becomes a dispatcher and dispatchers::main().

#include <glib.h>

#include <chrono>
#include <iostream>
#include <mutex>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

namespace {

/// Runs coroutines on the thread that runs the default main context.
class GlibExecutor final : public Executor {
 public:
  void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
    const std::lock_guard lock(mutex_);
    queue_.push(runnable);
    g_idle_add_full(G_PRIORITY_DEFAULT, run_oldest, this, nullptr);
  }

  // These two are optional. They let fibers run here, and a blocking call run what it waits for.
  [[nodiscard]] Executor* single_thread() noexcept override { return this; }
  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    return g_main_context_is_owner(g_main_context_default()) != 0;
  }

 private:
  static gboolean run_oldest(gpointer self) {
    static_cast<GlibExecutor*>(self)->take_oldest()->run();
    return G_SOURCE_REMOVE;
  }
  Runnable* take_oldest() {
    const std::lock_guard lock(mutex_);
    return queue_.pop();
  }

  // GLib could carry the runnable itself, but ThreadSanitizer cannot see GLib's locks.
  std::mutex mutex_;
  RunQueue queue_;
};

void say(const char* what) {
  const bool in_loop = g_main_context_is_owner(g_main_context_default()) != 0;
  std::cout << what << (in_loop ? ": in the loop\n" : ": on another thread\n");
}

/// A GLib callback as a suspending call.
Task<> glib_timeout(guint milliseconds) {
  return suspend_cancellable_coroutine([milliseconds](CancellableContinuation<> caller) {
    const auto resume = [](gpointer data) -> gboolean {
      static_cast<CancellableContinuation<>*>(data)->resume();
      return G_SOURCE_REMOVE;
    };
    const auto forget = [](gpointer data) { delete static_cast<CancellableContinuation<>*>(data); };
    g_timeout_add_full(G_PRIORITY_DEFAULT, milliseconds, resume,
                       new CancellableContinuation<>(std::move(caller)), forget);
  });
}

Task<> save_layout() {
  co_await delay(1ms);
  say("cleaned up");
}

Task<> application() {
  say("started");
  co_await with_context(dispatchers::cpu(), []() -> Task<> {
    say("computing");
    co_await with_context(dispatchers::main(), [] { say("showing progress"); });
  });
  co_await delay(1ms);
  say("after a delay");
  co_await glib_timeout(1);
  say("after GLib's own timer");
  const bool in_time = co_await with_timeout_or_null(1ms, await_cancellation());
  if (!in_time) say("timed out");
  CoroutineScope window(dispatchers::main());  // Its destructor unwinds the child right here.
  window.launch(CoroutineStart::undispatched, try_finally(await_cancellation(), save_layout));
}

}  // namespace

int main() {
  GMainLoop* const loop = g_main_loop_new(nullptr, FALSE);
  {
    const MainBinding binding(make_dispatcher<GlibExecutor>());
    CoroutineScope scope(dispatchers::main());
    // The loop must outlast the coroutines, so it is their end that quits it.
    scope.launch(application()).invoke_on_completion([loop](const Result<>& /*outcome*/) {
      g_main_loop_quit(loop);
    });
    g_main_loop_run(loop);
  }
  g_main_loop_unref(loop);
}

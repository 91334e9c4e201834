// A handler may neither allocate nor lock, so it only leaves a note and wakes a thread.

#include <array>
#include <atomic>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <galpi/core/thread_host.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/debug/dump.hpp>
#include <galpi/support/lifetime.hpp>

#include "platform/signals.hpp"

namespace galpi {
namespace detail {
namespace {

class SignalDumper final : public ThreadOwner {
 public:
  static SignalDumper& get() {
    static SignalDumper& dumper = make();
    return dumper;
  }

  void watch(int signal, const DumpOptions& options) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) {
      thread_ = ThreadHost::current().start_thread(ThreadKind::upkeep, "galpi dumps",
                                                   [this] { serve(); });
    }
    Watched& watched = watched_[signal];
    watched.options = options;
    watched.caught.reset();  // Somebody may have replaced the handler since.
    watched.caught.emplace(signal, on_signal);
  }

 private:
  struct Watched {
    DumpOptions options;
    std::optional<CaughtSignal> caught;
  };

  static SignalDumper& make() {
    const auto dumper = std::make_shared<SignalDumper>();
    ThreadHost::current().adopt(dumper);
    return *dumper;
  }

  static void on_signal(int signal) {
    CaughtSignal::keep_catching(signal, on_signal);
    SignalDumper& self = get();
    self.has_come_[static_cast<std::size_t>(signal)] = true;
    self.wake_.post();
  }

  void serve() {
    for (;; wake_.wait()) {
      for (int signal = 0; signal < signal_limit; ++signal) {
        std::unique_lock lock(mutex_);
        if (thread_.get_id() != std::this_thread::get_id()) return;
        if (!has_come_[static_cast<std::size_t>(signal)].exchange(false)) continue;
        const auto watched = watched_.find(signal);
        if (watched == watched_.end()) continue;
        const DumpOptions options = watched->second.options;
        lock.unlock();
        call_and_report([&] { std::fputs(dump_coroutines(options).c_str(), stderr); });
      }
    }
  }

  bool join_threads() noexcept override {
    std::unique_lock lock(mutex_);
    watched_.clear();
    std::thread ending = std::move(thread_);
    lock.unlock();
    if (!ending.joinable()) return false;
    wake_.post();
    ending.join();
    return true;
  }

  bool forget_threads() noexcept override {
    start_afresh(mutex_, thread_, wake_);
    return true;
  }

  std::array<std::atomic<bool>, signal_limit> has_come_{};
  SignalSemaphore wake_;

  std::mutex mutex_;
  std::map<int, Watched> watched_;
  std::thread thread_;  // One that finds another here, or none, ends.
};

}  // namespace
}  // namespace detail

void dump_coroutines_on_signal(int signal, const DumpOptions& options) {
  detail::SignalDumper::get().watch(signal, options);
}

}  // namespace galpi

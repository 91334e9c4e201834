#pragma once

// Every kind of dispatcher, as the parameter of a test.

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>

#include <galpi/asio.hpp>
#include <galpi/galpi.hpp>

#include "support/runtime_test.hpp"

namespace galpi::testing_support {

/// A GUI's loop, with a thread of its own and a queue that galpi cannot see into.
class ForeignLoopThread {
 public:
  ForeignLoopThread() = default;
  ForeignLoopThread(const ForeignLoopThread&) = delete;
  ~ForeignLoopThread() { post({}); }

  void post(std::function<void()> work) {
    const std::lock_guard lock(mutex_);
    queue_.push_back(std::move(work));
    changed_.notify_one();
  }
  [[nodiscard]] bool is_current() const { return thread_.get_id() == std::this_thread::get_id(); }

 private:
  std::function<void()> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !queue_.empty(); });
    std::function<void()> work = std::move(queue_.front());
    queue_.pop_front();
    return work;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> queue_;
  std::jthread thread_{[this] {
    while (const std::function<void()> work = next()) work();
  }};
};

class Posting final : public Executor {
 public:
  Posting(ForeignLoopThread& loop, bool tells_thread) : loop_(loop), tells_thread_(tells_thread) {}

  void dispatch(Runnable& runnable, DispatchReason /*reason*/) noexcept override {
    loop_.post([&runnable] { runnable.run(); });
  }
  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    return tells_thread_ && loop_.is_current();
  }

 private:
  ForeignLoopThread& loop_;
  bool tells_thread_;
};

class InPlace : public testing::TestWithParam<std::string> {
 protected:
  InPlace() {
    const std::string& name = GetParam();
    if (name == "cpu") place_ = dispatchers::cpu();
    if (name == "io") place_ = dispatchers::io();
    if (name == "unconfined") place_ = dispatchers::unconfined();
    if (name == "view") place_ = dispatchers::cpu().limited_parallelism(1);
    if (name == "pool") place_ = pool_.emplace(2).dispatcher();
    if (name == "pool_of_one") place_ = pool_.emplace(1).dispatcher();
    if (name == "pinned") place_ = *pool_.emplace(2).dispatcher().single_thread();
    if (name.starts_with("foreign")) {
      place_ = make_dispatcher<Posting>(foreign_.emplace(), name == "foreign");
    }
    if (name.starts_with("asio")) place_ = asio_dispatcher(open_asio(name));
  }
  ~InPlace() override {
    work_.reset();
    Texts messages = reports.messages();
    if (may_wait_long) std::erase_if(messages, names_only_a_length);
    EXPECT_THAT(messages, testing::SizeIs(expected_reports));
  }

  /// Runs `body` there. The place "loop" is that of run_blocking, and "test" that of run_test.
  template <class B>
  void run(B body) {
    if (GetParam() == "test") return run_test(std::move(body));
    run_blocking(place_, std::move(body));
  }

  ErrorReports reports;
  std::size_t expected_reports = 0;
  /// The test has so much to do that, on a slow machine, a sound wait is reported for its length.
  bool may_wait_long = false;
  EventLog log;
  boost::asio::any_io_executor executor;

 private:
  static bool names_only_a_length(const std::string& report) {
    return report.find(" s. Await cancel_and_join() first") != std::string::npos ||
           report.find(" s. Suspend with co_await instead") != std::string::npos;
  }

  boost::asio::any_io_executor open_asio(const std::string& name) {
    if (name == "asio_pool") return executor = asio_pool_.emplace(1).get_executor();
    const bool has_two = name == "asio_threads";
    boost::asio::io_context& io = io_.emplace(has_two ? 2 : 1);
    work_.emplace(io.get_executor());
    for (int count = has_two ? 2 : 1; count > 0; --count)
      io_threads_.emplace_back([&io] { io.run(); });
    if (name == "asio") return executor = io.get_executor();
    return executor = boost::asio::make_strand(io);
  }

  std::optional<ThreadPool> pool_;
  std::optional<ForeignLoopThread> foreign_;
  std::optional<boost::asio::thread_pool> asio_pool_;
  std::optional<boost::asio::io_context> io_;
  std::vector<std::jthread> io_threads_;
  std::optional<boost::asio::executor_work_guard<boost::asio::io_context::executor_type>> work_;
  Context place_;

  void TearDown() override { executor = nullptr; }
};

inline const Texts asio_places{"asio", "asio_strand", "asio_threads", "asio_pool"};

/// Those whose coroutines never overlap.
inline const Texts serial_places{"loop",         "test",           "view", "pinned",
                                 "foreign",      "foreign_silent", "asio", "asio_strand",
                                 "asio_threads", "asio_pool"};

inline Texts all_places() {
  Texts places = serial_places;
  places.insert(places.end(), {"cpu", "io", "pool", "pool_of_one", "unconfined"});
  return places;
}

inline std::string name_of_place(const testing::TestParamInfo<std::string>& test) {
  return test.param;
}

class Everywhere : public InPlace {};
class Serially : public InPlace {};
class OnAsio : public InPlace {};

/// An object that ties work to itself, as the guide does.
struct Owner {
  template <class B>
  Owner(const Context& context, B body, CoroutineStart start = CoroutineStart::undispatched)
      : scope(context) {
    scope.launch(start, std::move(body));
  }

  CoroutineScope scope;
};

template <class B>
void start_and_destroy(const Context& context, B body) {
  const Owner owner(context, std::move(body));
}

}  // namespace galpi::testing_support

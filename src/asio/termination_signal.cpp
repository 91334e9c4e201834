#include <galpi/asio/termination_signal.hpp>

#include <csignal>
#include <memory>
#include <stop_token>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include <galpi/core/dispatcher.hpp>
#include <galpi/job/interruptible.hpp>

namespace galpi {
namespace {

class SignalCatcher {
 public:
  /// Gives the signal's number, or 0 if it is stopped first.
  int block(const std::stop_token& stop) {
    signals_.async_wait(
        [this](boost::system::error_code /*code*/, int number) { caught_ = number; });
    const std::stop_callback interrupt(stop, [this] { context_.stop(); });
    context_.run();
    return caught_;
  }

 private:
  boost::asio::io_context context_{1};
  boost::asio::signal_set signals_{context_, SIGINT, SIGTERM};
  int caught_ = 0;
};

Task<int> wait_for(std::unique_ptr<SignalCatcher> catcher) {
  // A view has its own limit, so this wait never queues behind other blocking calls.
  const Dispatcher own_thread = dispatchers::io().limited_parallelism(1);
  co_return co_await run_interruptible(
      own_thread, [&](const std::stop_token& stop) { return catcher->block(stop); });
}

}  // namespace

Task<int> await_termination_signal() { return wait_for(std::make_unique<SignalCatcher>()); }

}  // namespace galpi

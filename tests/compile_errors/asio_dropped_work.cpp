// needs: galpi::asio

#include <boost/asio/awaitable.hpp>

#include <galpi/asio/async_run.hpp>

using namespace galpi;

boost::asio::awaitable<int> load();
Task<> log_error(std::exception_ptr error);

void mistakes(Scope& scope, const boost::asio::any_io_executor& executor) {
  // error: for an asio::awaitable, `asio::co_spawn(executor, work(), use_task)`
  auto loaded = scope.async([] { return load(); });
  // error: this callback cannot suspend
  async_run(executor, [] {}, [](std::exception_ptr error) { return log_error(error); });
}

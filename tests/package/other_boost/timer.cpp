#include <chrono>

#include <boost/asio/steady_timer.hpp>

#include <galpi/asio.hpp>

int main() {
  boost::asio::io_context io;
  boost::asio::steady_timer timer(io, std::chrono::milliseconds(1));
  galpi::run_blocking(io, timer.async_wait(galpi::use_task));
}

// Boost.Asio's own coroutine type, whose awaiters are local classes and whose promise allocates.
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <cstdio>
#include <string>

namespace asio = boost::asio;
using namespace asio::experimental::awaitable_operators;
using asio::awaitable;
using asio::use_awaitable;
using Socket = asio::local::stream_protocol::socket;

awaitable<void> echo(Socket socket) {
  try {
    for (char data[64];;) {
      const std::size_t size = co_await socket.async_read_some(asio::buffer(data), use_awaitable);
      co_await async_write(socket, asio::buffer(data, size), use_awaitable);
    }
  } catch (const boost::system::system_error& error) {
    std::printf("echo ended: %s\n", error.code() == asio::error::eof ? "end of file" : "?");
  }
}

awaitable<std::string> ask(Socket& socket, std::string text) {
  co_await async_write(socket, asio::buffer(text), use_awaitable);
  std::string reply(text.size(), ' ');
  co_await async_read(socket, asio::buffer(reply), use_awaitable);
  co_return reply;
}

awaitable<void> for_ever() {
  asio::steady_timer timer(co_await asio::this_coro::executor, std::chrono::hours(1));
  co_await timer.async_wait(use_awaitable);
}

awaitable<void> client(Socket socket) {
  for (const char* word : {"one", "two"}) std::puts((co_await ask(socket, word) + "!").c_str());
  auto first = co_await (ask(socket, "three") || for_ever());
  std::puts(std::get<0>(first).c_str());
}

int main() {
  asio::io_context context;
  Socket a(context);
  Socket b(context);
  asio::local::connect_pair(a, b);
  co_spawn(context, echo(std::move(a)), asio::detached);
  co_spawn(context, client(std::move(b)), asio::detached);
  context.run();
}

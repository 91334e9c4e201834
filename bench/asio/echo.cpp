// The echo workload, with the same Asio types as the peer that uses Asio's own coroutines.

#include <cstdint>
#include <thread>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include <galpi/asio/run_blocking.hpp>
#include <galpi/asio/use_task.hpp>

#include "peers/echo_client.hpp"
#include "workload.hpp"

namespace bench {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using galpi::use_task;
using Socket = tcp::socket::rebind_executor<asio::io_context::executor_type>::other;
using Acceptor = tcp::acceptor::rebind_executor<asio::io_context::executor_type>::other;

galpi::Task<> echo_until_closed(Socket socket) {
  socket.set_option(tcp::no_delay(true));
  peer::Message message;
  try {
    for (;;) {
      const std::size_t size = co_await socket.async_read_some(asio::buffer(message), use_task);
      co_await asio::async_write(socket, asio::buffer(message, size), use_task);
    }
  } catch (const boost::system::system_error& error) {
    if (error.code() != asio::error::eof) throw;
  }
}

double echo() {
  asio::io_context context(1);
  Acceptor acceptor(context, tcp::endpoint(asio::ip::address_v4::loopback(), 0));
  const std::uint16_t port = acceptor.local_endpoint().port();
  const std::jthread server([&] {
    galpi::run_blocking(context, [&](galpi::Scope& scope) -> galpi::Task<> {
      for (Long count = 0; count < peer::echo_connections; ++count) {
        Socket socket = co_await acceptor.async_accept(use_task);
        scope.launch(echo_until_closed(std::move(socket)));
      }
    });
  });
  return peer::echo_client(port);
}

const Register registered{{"echo", "ns/trip", echo}};

}  // namespace
}  // namespace bench

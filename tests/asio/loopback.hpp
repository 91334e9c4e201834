#pragma once

#include <array>
#include <cstddef>

#include <boost/asio/ip/tcp.hpp>

#include <galpi/asio.hpp>

namespace galpi::testing_support {

namespace asio = boost::asio;
using asio::ip::tcp;

/// Both ends of a connection over 127.0.0.1.
struct Connection {
  explicit Connection(const asio::any_io_executor& executor) : near(executor), far(executor) {
    tcp::acceptor acceptor(executor, {asio::ip::address_v4::loopback(), 0});
    near.connect(acceptor.local_endpoint());
    acceptor.accept(far);
  }

  tcp::socket near;
  tcp::socket far;
};

/// Reads into a buffer in its own frame, which AddressSanitizer watches.
inline Task<std::size_t> read_some(tcp::socket& socket) {
  std::array<char, 64> bytes{};
  co_return co_await socket.async_read_some(asio::buffer(bytes), use_task);
}

}  // namespace galpi::testing_support

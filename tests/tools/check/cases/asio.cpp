// A line must get the findings that its `finds:` mark names, and any other line none.

#include <memory>
#include <string>
#include <thread>
#include <utility>

#include <boost/asio.hpp>

using namespace boost::asio;
using ip::tcp;

awaitable<void> serve(tcp::socket& socket) { co_await socket.async_wait(tcp::socket::wait_read, use_awaitable); }

void on_a_thread() { io_context io; tcp::socket s(io); co_spawn(io, serve(s), detached); std::jthread t([&] { io.run(); }); }
void thread_goes_last(io_context& io) { std::jthread t([&] { io.run(); }); tcp::socket s(io); co_spawn(io, serve(s), detached); }  // finds: dangling
void idle_thread(io_context& io) { tcp::socket s(io); co_spawn(io, serve(s), detached); std::jthread t([] {}); }  // finds: dangling

struct Session : std::enable_shared_from_this<Session> {
  awaitable<void> talk() { co_await serve(socket); }
  awaitable<void> hold() { auto self = shared_from_this(); co_await serve(socket); }
  void start(io_context& io) {
    co_spawn(io, talk(), detached);  // finds: dangling
    co_spawn(io, [this] { return talk(); }, detached);  // finds: dangling

    co_spawn(io, [this, self = shared_from_this()] { return talk(); }, detached);
    co_spawn(io, talk(), [self = shared_from_this()](std::exception_ptr) {});
    co_spawn(io, hold(), detached);
  }
  tcp::socket socket;
};

auto local_buffer(tcp::socket& s, std::string text) { return async_write(s, buffer(text), use_awaitable); }  // finds: dangling
auto local_timer(io_context& io) { steady_timer timer(io); return timer.async_wait(use_awaitable); }  // finds: dangling
auto callers_buffer(tcp::socket& s, const std::string& text) { return async_write(s, buffer(text), use_awaitable); }
auto copied_address(tcp::socket& s, tcp::endpoint peer) { return s.async_connect(peer, use_awaitable); }

awaitable<void> blocks(tcp::socket& s, tcp::acceptor& acceptor, tcp::endpoint peer, mutable_buffer data) {
  s.connect(peer);  // finds: blocking-call
  s.read_some(data);  // finds: blocking-call
  acceptor.accept();  // finds: blocking-call
  co_return;
}

awaitable<void> does_not_block(tcp::socket& s, ip::udp::socket& datagrams, ip::udp::endpoint peer, mutable_buffer data) {
  datagrams.connect(peer);
  co_await s.async_wait(tcp::socket::wait_read, use_awaitable);
  s.read_some(data);
}

#include "http.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include <boost/asio/as_tuple.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <galpi/asio/use_task.hpp>
#include <galpi/galpi.hpp>

#include "number.hpp"

namespace examples {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace galpi;
using namespace std::chrono_literals;
using Buffer = boost::beast::flat_buffer;
using boost::system::error_code;
using boost::system::system_error;

constexpr std::size_t max_header = 8192;
constexpr std::size_t max_body = 8192;
constexpr std::size_t max_buffered = max_header + max_body;
constexpr auto transfer_limit = 10s;  // For one message, however slowly it trickles.
constexpr auto idle_limit = 60s;
constexpr auto idle_limit_when_draining = 1s;  // Its next request may be on the way.

Task<error_code> read_message(tcp::socket& socket, Buffer& buffer, auto& parser) {
  co_return std::get<0>(
      co_await http::async_read(socket, buffer, parser, asio::as_tuple(use_task)));
}

Task<> write_message(tcp::socket& socket, auto message) {
  message.prepare_payload();
  co_await http::async_write(socket, message, use_task);
}

/// Adds what the client sends next to `buffer`, and gives false if it has gone instead. It reads
/// only after the wait, since cancelling a read can lose the bytes that it has taken.
Task<bool> receive_more(tcp::socket& socket, Buffer& buffer) {
  error_code error;
  do {
    std::tie(error) = co_await socket.async_wait(tcp::socket::wait_read, asio::as_tuple(use_task));
    if (error) co_return false;
    const std::size_t room = std::min<std::size_t>(1024, max_buffered - buffer.size());
    buffer.commit(socket.read_some(buffer.prepare(room), error));
  } while (error == asio::error::would_block);
  co_return !error;
}

/// Drops the empty lines that some clients send between requests, and gives true if more has come.
bool has_request_begun(Buffer& buffer) {
  const std::string_view text(static_cast<const char*>(buffer.data().data()), buffer.size());
  buffer.consume(std::min(text.find_first_not_of("\r\n"), text.size()));
  return buffer.size() > 0;
}

/// Gives false if the client goes before its next request begins.
Task<bool> await_request(tcp::socket& socket, Buffer& buffer) {
  while (!has_request_begun(buffer)) {
    const bool is_there = co_await receive_more(socket, buffer);
    if (!is_there) co_return false;
  }
  co_return true;
}

/// Gives no reply, once the client has gone. Requests that it sends ahead are kept.
Task<std::optional<Reply>> watch_client(tcp::socket& socket, Buffer& buffer) {
  while (buffer.size() < max_buffered) {
    const bool is_there = co_await receive_more(socket, buffer);
    if (!is_there) co_return std::nullopt;
  }
  co_await await_cancellation();
  co_return std::nullopt;
}

Task<> send(tcp::socket& socket, Reply reply, unsigned version, bool keep_alive) {
  http::response<http::string_body> response;
  response.version(version);
  response.result(reply.status);
  response.set(http::field::content_type, reply.content_type);
  if (reply.allowed_method) response.set(http::field::allow, reply.allowed_method);
  response.keep_alive(keep_alive);
  response.body() = std::move(reply.body);
  return with_timeout(transfer_limit, write_message(socket, std::move(response)));
}

/// Closing with input unread would reset the connection, and the client could lose its reply.
Task<> close_gently(tcp::socket& socket, Buffer& buffer) {
  socket.shutdown(tcp::socket::shutdown_send);
  for (bool is_there = true; is_there;) {
    buffer.clear();
    is_there = co_await receive_more(socket, buffer);
  }
}

/// Removes from `text`, and gives, what comes before the first `separator`. That goes too.
std::string_view take_until(char separator, std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// A name or a value in a query. Gives nothing if a % lacks its two digits.
std::optional<std::string> decode(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at] == '+' ? ' ' : text[at];
      continue;
    }
    const std::string_view digits = text.substr(at + 1, 2);
    const auto byte = parse<unsigned char>(digits, 16);
    if (!byte || digits.size() < 2) return std::nullopt;
    decoded += static_cast<char>(*byte);
    at += 2;
  }
  return decoded;
}

Task<std::optional<Reply>> answer(const Handler& handler,
                                  const http::request<http::string_body>& message) {
  std::string_view target(message.target().data(), message.target().size());
  Request request;
  request.method = std::string(message.method_string());
  request.path = take_until('?', target);
  request.body = message.body();
  while (!target.empty()) {
    std::string_view pair = take_until('&', target);
    const auto name = decode(take_until('=', pair));
    const auto value = decode(pair);
    if (!name || !value) co_return Reply{400, R"({"error":"malformed query"})"};
    request.query.emplace(*name, *value);
  }
  Task<Reply> reply = handler(std::move(request));
  co_return co_await std::move(reply);
}

/// The reply to a request that is not for the handler, if it is one.
std::optional<Reply> refusal(std::optional<error_code> error) {
  if (!error) return Reply{408, R"({"error":"the request took too long to arrive"})"};
  if (*error == http::error::header_limit) return Reply{431, R"({"error":"header too large"})"};
  if (*error == http::error::body_limit || *error == http::error::buffer_overflow) {
    return Reply{413, R"({"error":"request too large"})"};
  }
  if (*error) return Reply{400, R"({"error":"malformed request"})"};
  return std::nullopt;
}

}  // namespace

Reply wrong_method(const char* allowed) {
  return {.status = 405,
          .body = R"({"error":"only )" + std::string(allowed) + R"( is served here"})",
          .allowed_method = allowed};
}

void allow_many_connections() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Server::Server(const asio::any_io_executor& executor, unsigned short port, Handler handler)
    : acceptor_(executor, {asio::ip::address_v4::loopback(), port}), handler_(std::move(handler)) {}

Task<> Server::serve() {
  return supervisor_scope([this](Scope& connections) { return accept_into(connections); });
}

void Server::drain() {
  draining_.complete();
  // Unlike cancelling the loop, this keeps a connection that has only just been accepted.
  acceptor_.close();
}

Task<> Server::accept_into(Scope& connections) {
  while (acceptor_.is_open()) {
    auto accepted = co_await acceptor_.async_accept(asio::as_tuple(use_task));
    if (!std::get<error_code>(accepted)) {
      connections.launch(converse(std::get<1>(std::move(accepted))));
    } else if (acceptor_.is_open()) {
      co_await delay(100ms);  // Out of descriptors, most likely, until some connection ends.
    }
  }
}

Task<bool> Server::idle_too_long() {
  const bool is_draining = co_await with_timeout_or_null(idle_limit, draining_.await());
  if (is_draining) co_await delay(idle_limit_when_draining);
  co_return false;
}

Task<> Server::converse(tcp::socket socket) {
  Buffer buffer(max_buffered);
  try {
    socket.non_blocking(true);
    socket.set_option(tcp::no_delay(true));
    for (bool keep_alive = true; keep_alive;) {
      if (!has_request_begun(buffer)) {
        const bool has_request = co_await race(await_request(socket, buffer), idle_too_long());
        if (!has_request) co_return;
      }
      http::request_parser<http::string_body> parser;
      parser.header_limit(max_header);
      parser.body_limit(max_body);
      const auto error =
          co_await with_timeout_or_null(transfer_limit, read_message(socket, buffer, parser));
      const auto& request = parser.get();

      std::optional<Reply> reply = refusal(error);
      if (reply) {
        keep_alive = false;
      } else {
        reply = co_await race(answer(handler_, request), watch_client(socket, buffer));
        if (!reply) co_return;
        // After a HEAD, a client would take this reply's body for the next reply.
        keep_alive = request.keep_alive() && !reply->allowed_method && !draining_.is_completed();
      }
      co_await send(socket, std::move(*reply), request.version(), keep_alive);
    }
    co_await with_timeout(1s, close_gently(socket, buffer));
  } catch (const system_error&) {
    // The client has gone, which ends only this connection.
  } catch (const Timeout&) {
    // It does not read its reply, or does not close.
  }
}

Client::Client(asio::any_io_executor executor, tcp::endpoint server, std::size_t limit)
    : executor_(std::move(executor)), server_(std::move(server)), slots_(limit) {}

Task<Reply> Client::get(std::string target) {
  const Permit slot = co_await slots_.acquire();
  // An error or a cancellation closes the connection, which also tells the server to stop.
  tcp::socket socket(executor_);
  while (!socket.is_open() && !idle_.empty()) {
    socket = std::move(idle_.back());
    idle_.pop_back();
    char byte = 0;
    error_code state;
    socket.read_some(asio::buffer(&byte, 1), state);
    if (state != asio::error::would_block) socket.close();  // The server has closed its end.
  }
  if (!socket.is_open()) {
    co_await socket.async_connect(server_, use_task);
    socket.non_blocking(true);
    socket.set_option(tcp::no_delay(true));
  }

  http::request<http::string_body> request(http::verb::get, target, 11);
  request.set(http::field::host, "127.0.0.1");
  co_await write_message(socket, std::move(request));
  Buffer buffer(max_buffered);
  http::response_parser<http::string_body> parser;
  parser.body_limit(max_body);
  const error_code error = co_await read_message(socket, buffer, parser);
  if (error) throw system_error(error);

  if (parser.keep_alive()) idle_.push_back(std::move(socket));
  co_return Reply{parser.get().result_int(), std::move(parser.get().body())};
}

}  // namespace examples

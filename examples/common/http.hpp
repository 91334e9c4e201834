// Just enough HTTP for the examples, on Beast, which only http.cpp has to compile.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <boost/asio/ip/tcp.hpp>

#include <galpi/job/scope.hpp>
#include <galpi/sync/semaphore.hpp>

namespace examples {

using boost::asio::ip::tcp;

struct Request {
  std::string method;
  std::string path;                          ///< As it was sent, without the query.
  std::map<std::string, std::string> query;  ///< Decoded. Of a repeated name, the first value.
  std::string body;
};

struct Reply {
  unsigned status = 0;
  std::string body;
  const char* content_type = "application/json";
  const char* allowed_method = nullptr;
};

/// A 405, after which the connection is closed.
Reply wrong_method(const char* allowed);

/// Answers a well-formed request. It is cancelled if the client goes away.
using Handler = std::function<galpi::Task<Reply>(Request)>;

/// Lifts the usual soft limit, 1,024 descriptors, which is too few for a thousand clients.
void allow_many_connections();

/// Listens on 127.0.0.1. All its coroutines must run on the one thread that runs `executor`.
class Server {
 public:
  /// With port 0, the system chooses one.
  Server(const boost::asio::any_io_executor& executor, unsigned short port, Handler handler);

  [[nodiscard]] tcp::endpoint endpoint() const { return acceptor_.local_endpoint(); }

  /// Serves until drain() has been called and every connection has ended.
  galpi::Task<> serve();

  /// Stops accepting. Each connection is closed after its next reply, or soon if it is idle.
  void drain();

 private:
  galpi::Task<> accept_into(galpi::Scope& connections);
  galpi::Task<> converse(tcp::socket socket);
  galpi::Task<bool> idle_too_long();

  tcp::acceptor acceptor_;
  Handler handler_;
  galpi::CompletableDeferred<> draining_;
};

/// Calls one server, over at most `limit` connections, which it keeps open. One thread, as above.
class Client {
 public:
  Client(boost::asio::any_io_executor executor, tcp::endpoint server, std::size_t limit);

  /// Throws: boost::system::system_error if the connection fails.
  galpi::Task<Reply> get(std::string target);

 private:
  boost::asio::any_io_executor executor_;
  tcp::endpoint server_;
  galpi::Semaphore slots_;
  std::vector<tcp::socket> idle_;
};

}  // namespace examples

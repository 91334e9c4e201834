// libcurl's multi interface, as a suspending call.
#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>

#include <curl/curl.h>

#include <galpi/job/owned_scope.hpp>

namespace curl {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Response {
  long status = 0;
  std::string body;
};

/// `text`, as the value of a parameter in a URL's query.
std::string escape(const std::string& text);

/// Makes requests, directly and not through a proxy, and keeps some connections open.
///
/// Threading: its callers must run on `dispatcher`, which must run one coroutine at a time.
/// Lifetime: it must outlive its callers.
class Client {
 public:
  explicit Client(const galpi::Dispatcher& dispatcher);
  ~Client();

  /// `header` is one line, such as "Accept: text/plain".
  ///
  /// Cancellation: ends the transfer, and closes its connection.
  /// Throws: Error if the transfer fails, or if the body is over 64 KiB.
  galpi::Task<Response> get(std::string url, std::string header);

 private:
  struct Watchers {
    galpi::Job reading, writing;
  };

  // libcurl calls these two to say what it waits for, and must not be called from inside them.
  static int on_socket(CURL* transfer, curl_socket_t socket, int wanted, void* client,
                       void* unused) noexcept;
  static int on_timer(CURLM* multi, long milliseconds, void* client) noexcept;

  galpi::Task<> watch(curl_socket_t socket, int event);
  galpi::Task<> wake_after(galpi::Duration pause);
  void advance(curl_socket_t socket, int event);

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_;
  std::map<curl_socket_t, Watchers> watchers_;
  galpi::Job timer_;
  galpi::CoroutineScope scope_;
};

}  // namespace curl

#include "curl.hpp"

#include <chrono>
#include <cstddef>
#include <new>
#include <system_error>

#include <galpi/asio/wait_descriptor.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/time/delay.hpp>

namespace curl {
namespace {

using namespace galpi;

constexpr std::size_t max_body = std::size_t{64} * 1024;
constexpr long max_idle_connections = 16;

template <class T, class Free>
std::unique_ptr<T, Free> own(T* made, Free free) {
  if (!made) throw std::bad_alloc();
  return {made, free};
}

std::size_t append(char* data, std::size_t /*one*/, std::size_t size, void* to) noexcept {
  std::string& body = *static_cast<std::string*>(to);
  if (body.size() + size > max_body) return 0;
  body.append(data, size);
  return size;
}

}  // namespace

std::string escape(const std::string& text) {
  return own(curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size())), curl_free)
      .get();
}

Client::Client(const Dispatcher& dispatcher)
    : multi_(nullptr, curl_multi_cleanup), scope_(supervising, dispatcher + CoroutineName("curl")) {
  if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) throw Error("libcurl cannot start");
  multi_ = own(curl_multi_init(), curl_multi_cleanup);
  curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, max_idle_connections);
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
}

// The cleanup may call back, so it comes while the members are there.
Client::~Client() {
  scope_.cancel();
  multi_.reset();
  curl_global_cleanup();
}

Task<Response> Client::get(std::string url, std::string header) {
  Response response;
  CompletableDeferred<CURLcode> done;
  const auto headers = own(curl_slist_append(nullptr, header.c_str()), curl_slist_free_all);
  const auto transfer = own(curl_easy_init(), [this](CURL* ended) {
    curl_multi_remove_handle(multi_.get(), ended);
    curl_easy_cleanup(ended);
  });
  curl_easy_setopt(transfer.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(transfer.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(transfer.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(transfer.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(transfer.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(transfer.get(), CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(transfer.get(), CURLOPT_WRITEDATA, &response.body);
  curl_easy_setopt(transfer.get(), CURLOPT_PRIVATE, &done);
  const CURLMcode added = curl_multi_add_handle(multi_.get(), transfer.get());
  if (added != CURLM_OK) throw Error(curl_multi_strerror(added));

  const CURLcode code = co_await done.await();
  if (code != CURLE_OK) throw Error(curl_easy_strerror(code));
  curl_easy_getinfo(transfer.get(), CURLINFO_RESPONSE_CODE, &response.status);
  co_return response;
}

int Client::on_socket(CURL* /*transfer*/, curl_socket_t socket, int wanted, void* client,
                      void* /*unused*/) noexcept {
  Client& self = *static_cast<Client*>(client);
  Watchers& watchers = self.watchers_[socket];
  watchers.reading.cancel();
  watchers.writing.cancel();
  if (wanted == CURL_POLL_IN || wanted == CURL_POLL_INOUT) {
    watchers.reading = self.scope_.launch(self.watch(socket, CURL_CSELECT_IN));
  }
  if (wanted == CURL_POLL_OUT || wanted == CURL_POLL_INOUT) {
    watchers.writing = self.scope_.launch(self.watch(socket, CURL_CSELECT_OUT));
  }
  if (wanted == CURL_POLL_REMOVE) self.watchers_.erase(socket);
  return 0;
}

int Client::on_timer(CURLM* /*multi*/, long milliseconds, void* client) noexcept {
  Client& self = *static_cast<Client*>(client);
  self.timer_.cancel();
  if (milliseconds >= 0) {
    self.timer_ = self.scope_.launch(self.wake_after(std::chrono::milliseconds(milliseconds)));
  }
  return 0;
}

Task<> Client::watch(curl_socket_t socket, int event) {
  const auto wait = event == CURL_CSELECT_IN ? wait_readable : wait_writable;
  try {
    for (;;) {
      co_await wait(socket);
      advance(socket, event);
    }
  } catch (const std::system_error&) {
    advance(socket, CURL_CSELECT_ERR);  // Out of descriptors, most likely. The transfer fails.
  }
}

Task<> Client::wake_after(Duration pause) {
  co_await delay(pause);
  advance(CURL_SOCKET_TIMEOUT, 0);
}

void Client::advance(curl_socket_t socket, int event) {
  int count = 0;
  curl_multi_socket_action(multi_.get(), socket, event, &count);
  while (const CURLMsg* const message = curl_multi_info_read(multi_.get(), &count)) {
    void* done = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &done);
    static_cast<CompletableDeferred<CURLcode>*>(done)->complete(message->data.result);
  }
}

}  // namespace curl

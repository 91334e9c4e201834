// gateway [PORT [DEADLINE_MS]]: an HTTP service on 127.0.0.1 that answers GET /items/N by asking
// three back ends at once, with a deadline, retries and bounded concurrency. GET /stats counts what
// has happened. SIGINT or SIGTERM shuts it down gracefully.
//
// It starts the back ends itself, and they misbehave for some items:
//   0    reviews never answers, so the deadline passes
//   7    stock fails twice for each time that it answers, so retries succeed
//   13   stock always fails

#include <chrono>
#include <deque>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include <galpi/asio/run_blocking.hpp>
#include <galpi/galpi.hpp>

#include "common/http.hpp"
#include "common/number.hpp"

namespace gateway {
namespace {

using namespace examples;
using namespace galpi;
using namespace std::chrono_literals;

constexpr std::size_t connections_per_back_end = 64;
constexpr auto grace = 10s;

/// A stand-in for another service, and the gateway's way to it.
struct BackEnd {
  BackEnd(const boost::asio::any_io_executor& executor, std::string service)
      : name(std::move(service)),
        server(executor, 0, [this](Request request) { return answer(std::move(request.path)); }),
        client(executor, server.endpoint(), connections_per_back_end) {}

  Task<Reply> answer(std::string target) {
    co_await delay(2ms);
    if (name == "reviews" && target == "/0") co_await await_cancellation();
    if (name == "stock" && (target == "/13" || (target == "/7" && ++tries % 3 != 0))) {
      co_return Reply{503, "null"};
    }
    co_return Reply{200, std::to_string(name.size() * target.size())};
  }

  std::string name;
  unsigned tries = 0;
  Server server;
  Client client;
};

class Gateway {
 public:
  Gateway(std::deque<BackEnd>& back_ends, Duration deadline)
      : back_ends_(back_ends), deadline_(deadline) {}

  Task<Reply> answer(Request request) {
    if (request.method != "GET") co_return wrong_method("GET");
    const std::string_view path = request.path;
    if (path == "/stats") co_return Reply{200, stats()};
    constexpr std::string_view items = "/items/";
    std::optional<unsigned> item;
    if (path.starts_with(items)) item = parse<unsigned>(path.substr(items.size()));
    if (!item) co_return Reply{404, R"({"error":"try /items/1 or /stats"})"};

    ++accepted_;
    Result<Reply> result = co_await outcome_of(describe(*item));
    ++(result.is_cancelled() ? cancelled_ : answered_);
    co_return co_await unwrap(std::move(result));
  }

  [[nodiscard]] std::string stats() const {
    return R"({"accepted":)" + std::to_string(accepted_) + R"(,"answered":)" +
           std::to_string(answered_) + R"(,"cancelled":)" + std::to_string(cancelled_) +
           R"(,"back_end_calls":)" + std::to_string(calls_) + "}";
  }

 private:
  /// The first failure, the deadline or the client's going cancels all the calls that are left.
  Task<Reply> describe(unsigned item) {
    const auto ask_one = [&](BackEnd& back_end) { return ask(back_end, item); };
    try {
      const auto fields =
          co_await with_timeout(deadline_, map_concurrent(back_ends_, back_ends_.size(), ask_one));
      std::string json = R"({"item":)" + std::to_string(item);
      for (const std::string& field : fields) json += ',' + field;
      co_return Reply{200, json + '}'};
    } catch (const Timeout&) {
      co_return Reply{504, R"({"error":"the back ends missed the deadline"})"};
    } catch (const std::runtime_error&) {
      co_return Reply{502, R"({"error":"a back end keeps failing"})"};
    }
  }

  Task<std::string> ask(BackEnd& back_end, unsigned item) {
    return retry({.attempts = 3, .initial_delay = 10ms},
                 [this, &back_end, item]() -> Task<std::string> {
                   ++calls_;
                   const Reply reply = co_await back_end.client.get('/' + std::to_string(item));
                   if (reply.status != 200) throw std::runtime_error(back_end.name + " failed");
                   co_return '"' + back_end.name + "\":" + reply.body;
                 });
  }

  std::deque<BackEnd>& back_ends_;
  Duration deadline_;
  unsigned long accepted_ = 0, answered_ = 0, cancelled_ = 0, calls_ = 0;
};

int run(unsigned short port, Duration deadline) {
  boost::asio::io_context io(1);
  std::deque<BackEnd> back_ends;
  for (const char* name : {"price", "stock", "reviews"}) {
    back_ends.emplace_back(io.get_executor(), name);
  }
  Gateway gateway(back_ends, deadline);
  Server front(io.get_executor(), port,
               [&](Request request) { return gateway.answer(std::move(request)); });

  const bool finished = run_blocking(io, [&](Scope& scope) -> Task<bool> {
    Task<int> signal = await_termination_signal();
    for (BackEnd& back_end : back_ends) scope.launch(back_end.server.serve());
    const Job serving = scope.launch(front.serve());
    std::cout << "listening on http://" << front.endpoint() << '\n' << std::flush;

    co_await signal;
    front.drain();
    std::cout << "draining\n" << std::flush;
    const bool in_time = co_await join_or_cancel(serving, grace);
    scope.job().cancel_children();
    co_return in_time;
  });
  std::cout << gateway.stats() << '\n';
  if (!finished) std::cerr << "gateway: the grace period ended, and requests were cancelled\n";
  return finished ? 0 : 1;
}

}  // namespace
}  // namespace gateway

int main(int argc, char** argv) {
  const auto port = examples::parse<unsigned short>(argc > 1 ? argv[1] : "8080");
  const auto deadline = examples::parse<unsigned>(argc > 2 ? argv[2] : "2000");
  if (argc > 3 || !port || !deadline) {
    std::cerr << "usage: gateway [PORT [DEADLINE_MS]], in whole numbers; port 0 is any free one\n";
    return 2;
  }
  examples::allow_many_connections();
  try {
    return gateway::run(*port, std::chrono::milliseconds(*deadline));
  } catch (const std::exception& error) {
    std::cerr << "gateway: " << error.what() << '\n';
    return 1;
  }
}

// An HTTP service on 127.0.0.1. POST /events?device=NAME asks a directory where that device is, and
// answers 201 once the body has been committed to PostgreSQL. GET /metrics is for Prometheus.
// SIGINT or SIGTERM stops it gracefully. `./dev run ingest` starts it with all that it needs.

#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <galpi/asio/run_blocking.hpp>
#include <galpi/galpi.hpp>

#include "common/http.hpp"
#include "common/number.hpp"
#include "curl.hpp"
#include "postgres.hpp"

namespace {

using namespace examples;
using namespace galpi;
using namespace std::chrono_literals;

constexpr std::size_t connections = 4;
constexpr const char* schema =
    "create table if not exists events (id text primary key, device text, place text, body text)";

struct Options {
  std::string database, directory;
  unsigned short port;
  unsigned deadline_ms, rate;
};

struct RequestId : ContextElement {
  explicit RequestId(std::string id) : value(std::move(id)) {}
  std::string value;
};

struct Row {
  std::vector<std::string> values;
  Instant deadline;
  CompletableDeferred<bool> is_committed;
};

void log(const std::string& id, const std::exception& error) {
  std::cerr << "request " + id + ": " + error.what() + '\n';
}

class Ingest {
 public:
  Ingest(const Options& options, const Dispatcher& loop) : options_(options), curl_(loop) {}

  Task<> create_table() { return execute(schema, {}); }

  Task<Reply> answer(Request request) {
    const char* const method = request.path == "/events" ? "POST" : "GET";
    if (request.method != method) co_return wrong_method(method);
    if (request.path == "/metrics") co_return Reply{200, metrics(), "text/plain; version=0.0.4"};
    if (request.path != "/events") co_return Reply{404, R"({"error":"try /events or /metrics"})"};

    const std::string id = std::to_string(++last_id_);  // Random at first, as rows outlive a run.
    Reply reply{504, "the deadline has passed"};
    try {
      reply = co_await with_context(RequestId(id), with_timeout(deadline_, accept(id, request)));
    } catch (const Timeout& error) {
      log(id, error);
    } catch (const curl::Error& error) {
      log(id, error);
      reply = {502, "the directory has failed"};
    }
    ++replies_[reply.status];
    co_return Reply{reply.status, R"({"id":")" + id + R"(","result":")" + reply.body + "\"}"};
  }

  /// Writes the rows in batches, until it is cancelled.
  Task<> write_rows() {
    return consume_as_flow(rows_) | flows::chunked(100, 2ms) |
           flows::map_concurrent(connections, std::bind_front(&Ingest::write, this)) |
           flows::collect();
  }

 private:
  Task<Reply> accept(const std::string& id, Request& request) {
    const std::string& device = request.query["device"];
    if (device.empty() || !postgres::is_text(device) || !postgres::is_text(request.body)) {
      co_return Reply{400, "an event needs a device and a body in UTF-8, without a NUL"};
    }
    if (!co_await limiter_.try_acquire()) co_return Reply{429, "too many requests"};

    const curl::Response place = co_await places_.get(device);
    if (place.status == 404) co_return Reply{404, "there is no such device"};
    if (place.status != 200 || !postgres::is_text(place.body)) throw curl::Error("a bad answer");

    const std::optional<Instant> deadline = co_await current_deadline();
    const Row row{{id, device, place.body, request.body}, *deadline, {}};
    co_await rows_.send(row);
    if (!co_await row.is_committed.await()) co_return Reply{503, "the database has failed"};
    co_return Reply{201, "stored"};
  }

  // A shared call has its starter's id, and lasts for as long as any request waits for it.
  Task<curl::Response> look_up(const std::string& device) {
    const Context context = co_await current_context();
    const std::string url = options_.directory + "?device=" + curl::escape(device);
    const std::string header = "X-Request-Id: " + context.get<RequestId>()->value;
    co_return co_await curl_.get(url, header);
  }

  Task<bool> write(std::vector<Row> batch) {
    // An attempt may be committed and then lose its connection, so a repeat must do no harm.
    const std::string sql = "insert into events values " + postgres::placeholders(batch.size(), 4) +
                            " on conflict (id) do nothing";
    std::vector<std::string> values;
    for (const Row& row : batch) values.insert(values.end(), row.values.begin(), row.values.end());
    const auto insert = [&] { return execute(sql, values); };
    const Instant deadline = std::ranges::max(batch, {}, &Row::deadline).deadline;
    bool is_committed = false;
    try {
      co_await with_deadline(deadline, retry({.attempts = 3, .initial_delay = 10ms}, insert));
      is_committed = true;
    } catch (const std::runtime_error& error) {
      log(values.front() + " and its batch", error);
    }
    for (const Row& row : batch) row.is_committed.complete(is_committed);
    co_return is_committed;
  }

  Task<> execute(std::string sql, std::vector<std::string> values) {
    const auto connection = co_await pool_.acquire();  // An error or a cancellation retires it.
    co_await connection->execute(std::move(sql), std::move(values));
  }

  [[nodiscard]] std::string metrics() const {
    std::string text = to_prometheus(runtime_metrics()) + "# TYPE ingest_replies_total counter\n";
    for (const auto& [status, count] : replies_) {
      text += "ingest_replies_total{status=\"" + std::to_string(status) + "\"} " +
              std::to_string(count) + '\n';
    }
    return text;
  }

  const Options options_;
  const Duration deadline_ = std::chrono::milliseconds(options_.deadline_ms);
  std::uint64_t last_id_ = std::uint64_t{std::random_device()()} << 32 | std::random_device()();
  std::map<unsigned, unsigned long> replies_;
  RateLimiter limiter_{{.rate = options_.rate, .burst = options_.rate}};
  curl::Client curl_;
  SingleFlight<std::string, curl::Response> places_{std::bind_front(&Ingest::look_up, this)};
  ResourcePool<postgres::Connection> pool_{
      {.capacity = connections, .max_idle = 1min},
      [this] { return postgres::Connection::open(options_.database); },
      [](postgres::Connection& connection) { return connection.is_open(); }};
  Channel<Row> rows_{1000};
};

/// Gives false if the grace period ended, and requests were cancelled.
Task<bool> serve(Scope& scope, boost::asio::io_context& io, const Options& options) {
  auto& ingest = scope.make<Ingest>(options, *scope.context().dispatcher());
  const Handler handler = std::bind_front(&Ingest::answer, &ingest);
  auto& server = scope.make<Server>(io.get_executor(), options.port, handler);
  co_await with_timeout(30s, ingest.create_table());

  Task<int> signal = await_termination_signal();
  const Job writing = scope.launch(ingest.write_rows());
  const Job serving = scope.launch(server.serve());
  std::cout << "listening on http://" << server.endpoint() << '\n' << std::flush;

  co_await signal;
  server.drain();
  std::cout << "draining\n" << std::flush;
  const bool in_time = co_await join_or_cancel(serving, 10s);
  writing.cancel();  // Nobody waits for the rows that are left.
  co_return in_time;
}

}  // namespace

int main(int argc, char** argv) {
  const auto port = parse<unsigned short>(argc == 6 ? argv[3] : "");
  const auto deadline = parse<unsigned>(argc == 6 ? argv[4] : "");
  const auto rate = parse<unsigned>(argc == 6 ? argv[5] : "");
  if (!port || !deadline || !rate) {
    std::cerr << "usage: ingest DATABASE DIRECTORY_URL PORT DEADLINE_MS REQUESTS_PER_SECOND\n";
    return 2;
  }
  const Options options{argv[1], argv[2], *port, *deadline, *rate};
  allow_many_connections();
  try {
    boost::asio::io_context io(1);
    if (run_blocking(io, [&](Scope& scope) { return serve(scope, io, options); })) return 0;
    std::cerr << "ingest: the grace period ended, and requests were cancelled\n";
  } catch (const std::exception& error) {
    std::cerr << "ingest: " << error.what() << '\n';
  }
  return 1;
}

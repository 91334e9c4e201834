#include "postgres.hpp"

#include <array>
#include <chrono>
#include <iostream>
#include <utility>

#include <boost/locale/utf.hpp>

#include <galpi/asio/wait_descriptor.hpp>
#include <galpi/galpi.hpp>

namespace postgres {
namespace {

using namespace galpi;
using namespace std::chrono_literals;

constexpr auto cancel_limit = 2s;

std::string first_line(std::string_view message) {
  return std::string(message.substr(0, message.find('\n')));
}

}  // namespace

bool is_text(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  for (auto next = bytes.begin(); next != bytes.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(next, bytes.end());
    if (point == 0 || point == utf::illegal || point == utf::incomplete) return false;
  }
  return true;
}

std::string placeholders(std::size_t rows, std::size_t columns) {
  std::string text = "($1";
  for (std::size_t before = 1; before < rows * columns; ++before) {
    text += (before % columns == 0 ? "),($" : ",$") + std::to_string(before + 1);
  }
  return text + ')';
}

Connection::Connection(std::string address) : address_(std::move(address)) {
  const std::array<const char*, 3> names{"dbname", "client_encoding", nullptr};
  const std::array<const char*, 3> values{address_.c_str(), "UTF8", nullptr};
  handle_.reset(PQconnectStartParams(names.data(), values.data(), /*expand_dbname=*/1));
  if (PQstatus(handle_.get()) == CONNECTION_BAD) throw_last_error();
}

Task<Connection> Connection::open(std::string address) {
  Connection connection(std::move(address));
  PGconn* const handle = connection.handle_.get();
  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK; step = PQconnectPoll(handle)) {
    if (step == PGRES_POLLING_FAILED) connection.throw_last_error();
    const auto wait = step == PGRES_POLLING_READING ? wait_readable : wait_writable;
    co_await wait(PQsocket(handle));
  }
  if (PQsetnonblocking(handle, 1) != 0) connection.throw_last_error();
  co_return connection;
}

// The first read may get only the server's last message, and the second the end of the stream.
bool Connection::is_open() {
  PQconsumeInput(handle_.get());
  return PQconsumeInput(handle_.get()) == 1;
}

Task<> Connection::execute(std::string sql, std::vector<std::string> values) {
  co_await ensure_active();
  start(sql, values);
  const Result<std::string> error = co_await outcome_of(finish());
  if (error.is_cancelled()) {
    co_await non_cancellable(cancel_statement());
    co_await unwind();
  }
  if (!error.value().empty()) throw Error(error.value());
}

void Connection::start(const std::string& sql, const std::vector<std::string>& values) {
  std::vector<const char*> texts;
  texts.reserve(values.size());
  for (const std::string& value : values) texts.push_back(value.c_str());
  const int is_started =
      PQsendQueryParams(handle_.get(), sql.c_str(), static_cast<int>(texts.size()), nullptr,
                        texts.data(), nullptr, nullptr, 0);
  if (!is_started) throw_last_error();
}

// Waits for the statement's end, and gives its error or "". After a cancellation it can go on.
Task<std::string> Connection::finish() {
  PGconn* const handle = handle_.get();
  while (PQflush(handle) == 1) {
    // The server may not read on until what it has sent is read.
    co_await race(wait_writable(PQsocket(handle)), wait_readable(PQsocket(handle)));
    if (!PQconsumeInput(handle)) break;
  }
  std::string error;
  for (;;) {
    while (PQstatus(handle) == CONNECTION_OK && PQisBusy(handle)) {
      co_await wait_readable(PQsocket(handle));
      if (!PQconsumeInput(handle)) co_return first_line(PQerrorMessage(handle));
    }
    if (PQstatus(handle) != CONNECTION_OK) co_return "the connection to the database was lost";
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQgetResult(handle), PQclear);
    if (!result) co_return error;
    if (error.empty()) error = first_line(PQresultErrorMessage(result.get()));
  }
}

// Closing the connection is not enough: the server would notice only after the statement.
Task<> Connection::cancel_statement() {
  const auto cancel = [this](Scope& scope) -> Task<> {
    scope.launch(keep_cancelling());
    co_await finish();
    scope.job().cancel_children();
  };
  try {
    co_await with_timeout(cancel_limit, cancel);
  } catch (const std::runtime_error& error) {
    std::cerr << "a statement could not be cancelled on the server: " << error.what() << '\n';
  }
}

// PQcancel() would block a thread, for ever if the server hangs, so this asks over a connection of
// its own. It asks again, since the server ignores a request that overtakes the statement.
Task<> Connection::keep_cancelling() {
  const std::vector<std::string> process{std::to_string(PQbackendPID(handle_.get()))};
  Connection other = co_await open(address_);
  for (;;) {
    other.start("select pg_cancel_backend($1)", process);
    const std::string error = co_await other.finish();
    if (!error.empty()) throw Error(error);
    co_await delay(100ms);
  }
}

void Connection::throw_last_error() const {
  throw Error(first_line(PQerrorMessage(handle_.get())));
}

}  // namespace postgres

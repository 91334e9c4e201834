// libpq's non-blocking connections, as suspending calls.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <libpq-fe.h>

#include <galpi/core/task.hpp>

namespace postgres {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Whether a column of type text can hold `bytes`: UTF-8, without a NUL.
bool is_text(std::string_view bytes);

/// "($1,$2),($3,$4)" for two rows of two columns.
std::string placeholders(std::size_t rows, std::size_t columns);

/// Threading: for one coroutine at a time, on any dispatcher.
class Connection {
 public:
  /// `address` is a libpq connection string. Give it a `hostaddr`, since libpq blocks to look up
  /// a name.
  ///
  /// Cancellation: closes what it has opened.
  /// Throws: Error.
  static galpi::Task<Connection> open(std::string address);

  /// False if the server is known to have closed it. It does not wait.
  [[nodiscard]] bool is_open();

  /// Runs one statement. `values`, which must pass is_text(), are sent apart from it, as $1 and on.
  ///
  /// Cancellation: cancels the statement on the server too, and waits up to 2 s for that. The
  ///   statement may have been committed all the same. Do not use the connection again.
  /// Throws: Error; std::system_error if the socket cannot be waited for.
  galpi::Task<> execute(std::string sql, std::vector<std::string> values);

 private:
  explicit Connection(std::string address);

  void start(const std::string& sql, const std::vector<std::string>& values);
  galpi::Task<std::string> finish();
  galpi::Task<> cancel_statement();
  galpi::Task<> keep_cancelling();
  [[noreturn]] void throw_last_error() const;

  std::string address_;
  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_{nullptr, PQfinish};
};

}  // namespace postgres

// Boost.Redis against a real server, which listens only on a socket in a temporary folder.

#include <cstdlib>
#include <filesystem>
#include <string>

#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/redis/connection.hpp>
#include <boost/redis/src.hpp>

#include <galpi/galpi.hpp>

#include "asio/loopback.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

namespace redis = boost::redis;

template <class Reply, class... Arguments>
Task<Reply> ask(redis::connection& connection, std::string command, Arguments... arguments) {
  redis::request request;
  request.push(command, arguments...);
  redis::response<Reply> response;
  co_await connection.async_exec(request, response, use_task);
  co_return std::get<0>(response).value();
}

class Redis : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    config_.unix_socket = folder_ + "/socket";
    config_.reconnect_wait_interval = 10ms;  // Until the server listens.
    config_.health_check_interval = 0s;      // A blocked connection would fail the check.
  }

  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// Runs the server and two connections to it for as long as converse() takes.
  Task<> converse_with_server(asio::any_io_executor executor) {
    const redis::logger silent(redis::logger::level::disabled);
    redis::connection blocked(executor, silent);
    redis::connection other(executor, silent);
    co_await race(serve(), blocked.async_run(config_, use_task), other.async_run(config_, use_task),
                  converse(blocked, other));
    EXPECT_TRUE(has_conversed_);
    EXPECT_FALSE(std::filesystem::exists(config_.unix_socket));  // It has shut down in order.
  }

 private:
  // `timeout` ends the server even if this test crashes.
  Task<> serve() const {
    Command server("timeout", "100", REDIS_SERVER, "--port", "0", "--save", "", "--unixsocket",
                   config_.unix_socket);
    const ProcessResult result = co_await run_process(server.directory(folder_).grace(100s));
    ADD_FAILURE() << "redis-server has ended: " << result.output << result.errors;
  }

  Task<> converse(redis::connection& blocked, redis::connection& other) {
    co_await ask<std::string>(blocked, "SET", "key", "value");
    const std::string value = co_await ask<std::string>(other, "GET", "key");
    EXPECT_EQ(value, "value");

    co_await coroutine_scope([&](Scope& scope) -> Task<> {
      const Job pop = scope.launch(ask<std::vector<std::string>>(blocked, "BLPOP", "list", 0));
      for (std::string clients; clients.find("blocked_clients:1") == std::string::npos;) {
        clients = co_await ask<std::string>(other, "INFO", "clients");
      }
      co_await pop.cancel_and_join();
      EXPECT_EQ(ending_of(pop), "cancelled");
    });

    // The late reply must not go to the frame that has been destroyed, or to the next command.
    co_await ask<int>(other, "RPUSH", "list", "late");
    const std::string echo = co_await ask<std::string>(blocked, "ECHO", "still usable");
    EXPECT_EQ(echo, "still usable");
    has_conversed_ = true;
  }

  std::string folder_ = testing::TempDir() + "galpi-redis-XXXXXX";
  redis::config config_;
  bool has_conversed_ = false;
};

TEST_F(Redis, AnswersAndHasABlockedCommandCancelled) {
  asio::io_context io;
  run_blocking(io, converse_with_server(io.get_executor()));
}

TEST_F(Redis, DoesSoOnAStrandOfSeveralThreads) {
  asio::thread_pool pool(2);
  const auto strand = asio::make_strand(pool);
  run_blocking(asio_dispatcher(strand), converse_with_server(strand));
}

}  // namespace
}  // namespace galpi

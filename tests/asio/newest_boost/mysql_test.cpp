#include <boost/mysql/connection_pool.hpp>

#include <galpi/time/timeout.hpp>

#include "asio/loopback.hpp"
#include "support/runtime_test.hpp"

namespace galpi {
namespace {

// A pool that is not run connects to nothing, so the wait lasts.
TEST(MysqlPool, HasAWaitForAConnectionCancelled) {
  asio::io_context io;
  boost::mysql::connection_pool pool(io, boost::mysql::pool_params());
  EXPECT_FALSE(run_blocking(io, with_timeout_or_null(1ms, pool.async_get_connection(use_task))));
}

}  // namespace
}  // namespace galpi

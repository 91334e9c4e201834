#include <exception>
#include <stdexcept>
#include <tuple>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/cancel_after.hpp>
#include <boost/asio/cancel_at.hpp>
#include <boost/asio/disposition.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include <galpi/time/timeout.hpp>

#include "asio/loopback.hpp"
#include "support/runtime_test.hpp"

namespace {

struct Verdict {
  bool is_bad = false;
};

}  // namespace

template <>
struct boost::asio::disposition_traits<Verdict> {
  static bool not_an_error(Verdict verdict) noexcept { return !verdict.is_bad; }
  static std::exception_ptr to_exception_ptr(Verdict /*verdict*/) noexcept {
    return std::make_exception_ptr(std::domain_error("bad"));
  }
  static void throw_exception(Verdict verdict) {
    std::rethrow_exception(to_exception_ptr(verdict));
  }
};

namespace galpi {
namespace {

class Adapters : public testing::Test {
 protected:
  asio::io_context io;
  asio::steady_timer due{io, 0s};
  asio::steady_timer never{io, 24h};
};

TEST_F(Adapters, EndAnOperationAtAsiosOwnLimit) {
  const auto [error] =
      run_blocking(io, never.async_wait(asio::cancel_after(1ms, asio::as_tuple(use_task))));
  EXPECT_EQ(error, asio::error::operation_aborted);
  const auto now = std::chrono::steady_clock::now();
  EXPECT_THROW(run_blocking(io, never.async_wait(asio::cancel_at(now, use_task))),
               boost::system::system_error);
}

TEST_F(Adapters, LetAnOperationCompleteOrBeCancelledBeforeThatLimit) {
  run_blocking(io, due.async_wait(asio::cancel_after(24h, use_task)));
  EXPECT_FALSE(run_blocking(
      io, with_timeout_or_null(1ms, never.async_wait(asio::cancel_after(24h, use_task)))));
}

TEST_F(Adapters, CanBeAppliedOneAfterAnother) {
  const auto [error] =
      run_blocking(io, never.async_wait(asio::cancel_after(1ms))(asio::as_tuple)(use_task));
  EXPECT_EQ(error, asio::error::operation_aborted);
}

TEST_F(Adapters, ThrowAProgramsOwnKindOfError) {
  const auto give = [&](Verdict verdict) {
    const auto start = [this, verdict](auto handler) {
      asio::post(io, [verdict, handler = std::move(handler)]() mutable { handler(verdict, 7); });
    };
    return asio::async_initiate<void(Verdict, int)>(start, use_task);
  };
  EXPECT_EQ(run_blocking(io, give({.is_bad = false})), 7);
  EXPECT_THROW(run_blocking(io, give({.is_bad = true})), std::domain_error);
}

}  // namespace
}  // namespace galpi

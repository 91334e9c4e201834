// Exceptions and context elements keep their types between a program and a shared galpi.

#include <chrono>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

namespace {

template <class Expected, class Body>
void expect_thrown(const char* name, Body body) {
  try {
    run_blocking(body);
    std::cout << "nothing was thrown for " << name << '\n';
  } catch (const Expected&) {
    std::cout << "caught " << name << '\n';
  } catch (...) {
    std::cout << "missed " << describe_error(std::current_exception()) << '\n';
  }
}

}  // namespace

int main() {
  expect_thrown<Abandoned>("Abandoned", []() -> Task<> {
    const CompletableDeferred<> never;
    never.cancel();
    co_await never.await();
  });
  expect_thrown<Timeout>("Timeout",
                         []() -> Task<> { co_await with_timeout(1ms, await_cancellation()); });
  expect_thrown<ChannelClosed>("ChannelClosed", []() -> Task<> {
    const Channel<int> channel;
    channel.close();
    co_await channel.send(1);
  });
  expect_thrown<Misuse>("Misuse", [] { static_cast<void>(dispatchers::main()); });

  CoroutineScope scope(supervising, dispatchers::unconfined());
  const Job stopped = scope.launch([] { throw Cancelled(); });
  std::cout << (stopped.outcome()->is_cancelled() ? "the library knows Cancelled\n" : "failed\n");

  set_unhandled_error_reporter([](const UnhandledError& report) {
    const auto* const name = report.context.get<CoroutineName>();
    std::cout << "the program finds " << (name ? name->name() : "no name") << '\n';
  });
  scope.launch(CoroutineName("upload"), [] { throw std::runtime_error("lost"); });

  scope.launch(CoroutineName("download"), await_cancellation());
  const bool is_named = dump_coroutines().find("download") != std::string::npos;
  std::cout << "the library finds " << (is_named ? "download" : "no name") << '\n';
}

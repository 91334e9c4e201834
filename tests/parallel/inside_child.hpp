#pragma once

// A group runs in three ways: as the outermost, as the first inside another's child, and on jobs
// that an earlier one has left idle. These helpers run a test in each.

#include <functional>

#include <galpi/dispatch/run_blocking.hpp>
#include <galpi/dispatch/thread_pool.hpp>
#include <galpi/job/when_all.hpp>
#include <galpi/test/run_test.hpp>

namespace galpi::testing_support {

using AnyBody = std::function<Task<>()>;

inline Task<> inside_children(int depth, const AnyBody& body) {
  if (depth == 0) co_return co_await body();
  co_await when_all(inside_children(depth - 1, body));
}

inline Task<> at_depth(int way, AnyBody body) {
  const AnyBody nothing = []() -> Task<> { co_return; };
  const AnyBody after_others = [&]() -> Task<> {
    if (way == 2) co_await inside_children(4, nothing);
    co_await body();
  };
  co_await inside_children(way, after_others);
}

inline void test_at_each_depth(const std::function<Task<>(TestScope&)>& body) {
  for (const int way : {0, 1, 2}) {
    run_test([&](TestScope& test) { return at_depth(way, [&] { return body(test); }); });
  }
}

inline void at_each_depth_on(const Context& context, const AnyBody& body) {
  for (const int way : {0, 1, 2}) run_blocking(context, at_depth(way, body));
}

inline void on_each_dispatcher(const AnyBody& body) {
  const ThreadPool one(1);
  const ThreadPool three(3);
  for (const Context& context : {Context(), Context(one.dispatcher()), Context(three.dispatcher()),
                                 Context(three.dispatcher().limited_parallelism(1)),
                                 Context(dispatchers::io()), Context(dispatchers::unconfined())}) {
    at_each_depth_on(context, body);
  }
}

}  // namespace galpi::testing_support

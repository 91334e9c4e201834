#pragma once

#include <utility>

#include <galpi/flow/detail/channel_source.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/run_within.hpp>

// A flow_on for which nobody has asked for a buffer. Only a change of dispatcher then needs one.

namespace galpi::detail {

/// Runs the downstream in the job and the context of `collector`.
template <class T>
struct SinkWithin {
  Task<> push(T&& element) const {
    return run_within(collector, {}, pass(down, std::move(element)));
  }

  static Task<> pass(AnySink<T>& down, T element) {
    if (Task<> rest = down.push(std::move(element)); rest.valid()) co_await rest;
  }

  const Scope& collector;
  AnySink<T>& down;
};

template <class T>
Task<> feed_in_context(const ChannelSource<T>& source, const Flow<T>& upstream,
                       const Context& context, AnySink<T>& sink) {
  const Context here = co_await current_context();
  const Context there = here + context;
  const bool has_job = static_cast<bool>(co_await current_job());
  const auto feed_there = [&](const Scope& collector) {
    return run_within(collector, there, upstream.feed(SinkWithin<T>{collector, sink}));
  };
  if (there == here) {
    co_await upstream.source().feed(sink);
  } else if (there.executor() != here.executor()) {
    co_await source.feed_through_channel(sink);
  } else if (has_job) {
    const Scope collector = co_await current_scope();
    co_await feed_there(collector);
  } else {
    co_await coroutine_scope(feed_there);
  }
}

}  // namespace galpi::detail

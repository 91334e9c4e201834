#pragma once

#include <optional>
#include <utility>

#include <galpi/flow/detail/producer.hpp>
#include <galpi/job/run_within.hpp>

namespace galpi::detail {

// The first input runs in a scope that the second's end cancels. Each pair is made and emitted
// outside that scope, so that the downstream is left to finish it.
template <class A, class B>
Task<> run_zip(Scope& both, const Flow<A>& first, const Flow<B>& second,
               FlowCollector<std::pair<A, B>>& out) {
  const Channel<B> partners;
  const ProducerGuard<B> guard(partners, launch_feeder(both, second, partners));
  bool is_downstream = false;
  const auto pair_up = [&](A&& element) -> Task<> {
    std::optional<B> partner = co_await partners.next();
    if (!partner) co_await unwind();
    is_downstream = true;
    co_await out.emit(std::pair<A, B>(std::move(element), std::move(*partner)));
    is_downstream = false;
  };
  const auto pair_up_outside = [&](A&& element) {
    return run_within(both, {}, pair_up(std::move(element)));
  };
  const auto collect_first = [&](Scope& own) {
    partners.invoke_on_close([job = own.job()](const Result<>& /*how*/) { job.cancel(); });
    return for_each_in(first, pair_up_outside);
  };
  const Result<> outcome = co_await outcome_of(coroutine_scope(collect_first));
  if (!outcome.is_cancelled() || is_downstream || !partners.is_closed_for_send()) {
    co_await unwrap(outcome);
  } else {
    static_cast<void>(co_await partners.next());  // It throws unless the second has completed.
  }
}

}  // namespace galpi::detail

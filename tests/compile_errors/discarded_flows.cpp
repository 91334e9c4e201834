// Every place that discards a callable's value refuses one that is still to be run. Each gets a
// type of its own, which Clang's message names.
// only: Clang 19

#include <galpi/core/generator.hpp>
#include <galpi/flow/channel_flow.hpp>
#include <galpi/flow/latest.hpp>
#include <galpi/flow/lifecycle.hpp>
#include <galpi/flow/terminals.hpp>
#include <galpi/test/explore.hpp>

using namespace galpi;

template <class R>
struct Gives {
  R operator()(auto&&... /*arguments*/) const;
};

template <int>
struct Site {};

template <int N>
constexpr Gives<Flow<Site<N>>> gives_flow;

void everywhere(Scope& scope, const Flow<int>& numbers) {
  // error: Site<1>>>': galpi: nobody takes this callable's value, so the flow, generator or task
  scope.launch(gives_flow<1>);
  // error: PendingWork<galpi::Flow<Site<2>>>
  auto guarded = try_finally([] {}, gives_flow<2>);
  // error: PendingWork<galpi::Flow<Site<3>>>
  auto produced = produce<int>(scope, gives_flow<3>);
  // error: PendingWork<galpi::Flow<Site<4>>>
  run_test(gives_flow<4>);
  // error: PendingWork<galpi::Flow<Site<5>>>
  explore(gives_flow<5>);
  // error: PendingWork<galpi::Flow<Site<6>>>
  Flow<int> built = flow<int>(gives_flow<6>);
  // error: PendingWork<galpi::Flow<Site<7>>>
  Flow<int> sent = channel_flow<int>(gives_flow<7>);
  // error: PendingWork<galpi::Flow<Site<8>>>
  Flow<int> called_back = callback_flow<int>(gives_flow<8>);
  // error: PendingWork<galpi::Flow<Site<9>>>
  Flow<int> watched = numbers | flows::on_each(gives_flow<9>);
  // error: PendingWork<galpi::Flow<Site<10>>>
  Flow<int> started = numbers | flows::on_start(gives_flow<10>);
  // error: PendingWork<galpi::Flow<Site<11>>>
  Flow<int> changed = numbers | flows::transform<int>(gives_flow<11>);
  // error: PendingWork<galpi::Flow<Site<12>>>
  Task<> collected = numbers | flows::collect(gives_flow<12>);
  // error: PendingWork<galpi::Flow<Site<13>>>
  Task<> latest = numbers | flows::collect_latest(gives_flow<13>);
}

void every_kind(Scope& scope) {
  // error: PendingWork<galpi::Generator<int>>
  scope.launch(Gives<Generator<int>>());
  // error: PendingWork<galpi::Task<int>>
  scope.launch(Gives<Task<Task<int>>>());
}

#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <galpi/channel/buffer_overflow.hpp>
#include <galpi/core/refused_uses.hpp>
#include <galpi/flow/detail/refusals.hpp>
#include <galpi/flow/flow.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// How far one coroutine may run ahead of another, unless the user says otherwise.
inline constexpr std::size_t usual_flow_buffer = 64;

/// Stands for that number where the user has stated none, and adds nothing to one that is stated.
inline constexpr std::size_t default_flow_buffer = SIZE_MAX - 1;

/// What an operator's function gives. `Apply` takes the upstream, and may be called only once. It
/// returns nothing if its arguments do not fit.
template <class Apply>
class [[nodiscard]] Pipeable {
 public:
  explicit Pipeable(Apply apply) : apply_(std::move(apply)) {}

  template <AnyFlow Up>
  auto operator()(Up upstream) && {
    if constexpr (std::is_void_v<decltype(apply_(std::move(upstream)))>) {
      return refusals::Refused();
    } else {
      return apply_(std::move(upstream));
    }
  }
  template <AnyFlow Up>
  auto operator()(Up upstream) const& {
    return Pipeable(*this)(std::move(upstream));
  }

 private:
  Apply apply_;
};

template <class Apply>
void operator|(refusals::NoUpstream, const Pipeable<Apply>&);

/// Whether a stage does nothing to a state flow, which then fuses as if it were not there.
template <class Stage>
inline constexpr bool leaves_state_alone = false;

/// An upstream and one operator, whose `Stage` has `Task<> feed(const Up&, Sink) const`.
template <class T, class Up, class Stage>
class [[nodiscard]] StagedFlow : public FlowOf<T> {
 public:
  StagedFlow(Up&& upstream, Stage&& stage)
      : upstream_(std::move(upstream)), stage_(std::move(stage)) {}

  template <class S>
  Task<> feed(S sink) const {
    return stage_.feed(upstream_, std::move(sink));
  }

  friend FlowKind kind_of(const StagedFlow& flow) noexcept {
    if constexpr (leaves_state_alone<Stage>) {
      if (kind_of(flow.upstream_) == FlowKind::state) return FlowKind::state;
    }
    return FlowKind::plain;
  }

 private:
  Up upstream_;
  Stage stage_;
};

template <class T, class Up, class Stage>
StagedFlow<T, Up, Stage> add_stage(Up upstream, Stage stage) {
  return {std::move(upstream), std::move(stage)};
}

/// The stage of an operator that only wraps the sink, in `Sink<Element, Held, Downstream>`. For a
/// user's callable, Held is a const reference. Otherwise each collection has its own copy as state.
template <template <class, class, class> class Sink, class Held>
struct WrappingStage {
  template <class Up, class S>
  Task<> feed(const Up& upstream, S sink) const {
    return upstream.feed(Sink<FlowElement<Up>, Held, S>{held, std::move(sink)});
  }

  std::remove_cvref_t<Held> held;
};

template <class F, class T, class S>
Task<> judge_later(F& test, T element, S& sink) {
  const bool verdict = static_cast<bool>(co_await std::invoke(test, std::as_const(element)));
  if (Task<> rest = sink.decide(verdict, std::move(element)); rest.valid()) co_await rest;
}

/// Calls `sink.decide(test(element), element)`, and gives what is left to await.
template <class F, class T, class S>
Task<> judge(F& test, T& element, S& sink) {
  if constexpr (SuspendsOn<F, const T&>) {
    return judge_later(test, std::move(element), sink);
  } else {
    const bool verdict = static_cast<bool>(std::invoke(test, std::as_const(element)));
    return sink.decide(verdict, std::move(element));
  }
}

/// An action that takes Args, perhaps after a FlowCollector.
template <class F, class T, class... Args>
concept FlowAction =
    std::invocable<const F&, FlowCollector<T>&, Args...> || std::invocable<const F&, Args...>;

template <class F, class T, class... Args>
auto start_action(const F& action, FlowCollector<T>& out, const Args&... args) {
  if constexpr (std::invocable<const F&, FlowCollector<T>&, const Args&...>) {
    return invoke_action(action, out, args...);
  } else {
    return invoke_action(action, args...);
  }
}

/// Throws: Misuse, which says that `what` must be at least 1, if `count` is 0.
GALPI_API void require_positive(std::size_t count, const char* what);

}  // namespace galpi::detail

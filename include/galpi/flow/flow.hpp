#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include <galpi/core/dropped_work.hpp>
#include <galpi/core/result.hpp>
#include <galpi/core/task.hpp>
#include <galpi/flow/detail/refusals.hpp>
#include <galpi/flow/detail/sink.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/refused.hpp>
#include <galpi/support/ref.hpp>

namespace galpi {

namespace detail {

/// What buffer, flow_on and sharing need to know of their upstream, to fuse with it.
enum class FlowKind : std::uint8_t {
  plain,
  channel_source,  ///< It is a ChannelSource.
  channel_reader,  ///< It is a ChannelReader.
  shared,          ///< It runs no code, and has a buffer of its own.
  state,           ///< The same, and it is conflated.
};

template <class T>
struct FlowOf : FlowTag, refusals::FlowRefusals {
  static_assert(std::is_object_v<T> && !std::is_const_v<T>,
                "galpi: a flow's elements are values. For references use std::reference_wrapper, "
                "and for bare events std::monostate.");
  using value_type = T;

  friend FlowKind kind_of(const FlowOf& /*flow*/) noexcept { return FlowKind::plain; }
};

}  // namespace detail

/// Any flow: a Flow<T>, a hot flow, or what a source or an operator gives. `flow | op` calls
/// `op(flow)`, so every callable that takes a flow is an operator.
template <class F>
concept AnyFlow = std::is_base_of_v<detail::FlowTag, std::remove_cvref_t<F>>;

template <AnyFlow F>
using FlowElement = typename std::remove_cvref_t<F>::value_type;

namespace detail {

template <AnyFlow Up, class Op>
auto operator|(Up&& upstream, Op&& op) {
  static_assert(
      std::is_constructible_v<std::remove_cvref_t<Up>, Up>,
      "galpi: an operator owns its upstream, and this flow cannot be copied. Pass it with "
      "std::move, or keep it in a Flow<T>.");
  if constexpr (std::is_function_v<std::remove_reference_t<Op>>) {
    static_assert(std::is_invocable_v<Op, Up>,
                  "galpi: this function does not take the flow. If it makes an operator, call it, "
                  "as in `flow | flows::to_vector()`.");
  }
  return std::forward<Op>(op)(std::forward<Up>(upstream));
}

/// Who may emit into a collector, and whether it is ready.
struct GALPI_API EmitGuard {
  using Push = Task<> (*)(void* emit);

  /// It has a flag of its own unless it is given `shared_flag`.
  explicit EmitGuard(bool* shared_flag) noexcept
      : is_inside(shared_flag ? *shared_flag : own_flag) {}

  /// Throws: Misuse unless `caller` may emit now, or what `ended_by` holds.
  void admit(Caller caller) const;

  /// True if admit(), a check and the budget all let `caller` by, in the way that they mostly do.
  /// Otherwise emit_with_care() must follow.
  [[nodiscard]] bool is_routine(Caller caller) noexcept {
    return caller.id() == owner && !is_inside && !caller.is_cancelled() && !budget.count();
  }

  // The rare parts of an emit are out of line, so that the usual one is small enough to be inlined.
  bool emit_with_care(Push push, void* emit, Caller caller);
  bool suspend_for(Task<>& rest, Caller caller) noexcept;
  void resume_after_rest();

  const void* owner = nullptr;
  bool own_flag = false;
  bool& is_inside;                     ///< An element is downstream, or one never came back.
  const Result<>* ended_by = nullptr;  ///< The error or cancellation that has closed the collector.
  BudgetBatch budget;
  std::optional<TaskCall<void>> call;
};

template <class T>
class [[nodiscard("nothing happens without co_await")]] Emit {
 public:
  Emit(EmitGuard& guard, AnySink<T>& sink, T&& element)
      : guard_(guard), sink_(sink), element_(std::move(element)) {}

  bool suspend(Caller caller) {
    EmitGuard& guard = guard_;
    if (!guard.is_routine(caller)) [[unlikely]] {
      return guard.emit_with_care(push, this, caller);
    }
    bool& is_inside = guard.is_inside;
    is_inside = true;
    Rest rest{sink_.push(std::move(element_))};
    if (rest.task.valid()) return guard.suspend_for(rest.task, caller);
    is_inside = false;
    return false;
  }

  void resume() {
    if (guard_.is_inside) guard_.resume_after_rest();
  }

 private:
  // The task is either empty or consumed, and its destructor would keep suspend() from inlining.
  union Rest {
    ~Rest() {}  // NOLINT(modernize-use-equals-default): the default would be deleted
    Task<> task;
  };

  static Task<> push(void* emit) {
    Emit& self = *static_cast<Emit*>(emit);
    return self.sink_.push(std::move(self.element_));
  }

  EmitGuard& guard_;
  AnySink<T>& sink_;
  T element_;
};

/// Makes its caller the owner of a guard that has none, and otherwise has it admitted.
class [[nodiscard]] EnterGuard {
 public:
  explicit EnterGuard(EmitGuard& guard) noexcept : guard_(guard) {}

  bool suspend(Caller caller) const {
    if (!guard_.owner) guard_.owner = caller.id();
    guard_.admit(caller);
    return false;
  }
  static void resume() noexcept {}

 private:
  EmitGuard& guard_;
};

/// Lets a loop over flows give way, even if they have no elements.
struct [[nodiscard]] SpendBudget {
  static bool suspend(Caller caller) noexcept { return caller.spend_budget() && caller.yield(); }
  static void resume() noexcept {}
};

struct [[nodiscard]] CheckCancellation {
  static bool suspend(Caller caller) noexcept { return caller.check(); }
  static void resume() noexcept {}
};

template <class T, class S>
class Outlet;

}  // namespace detail

/// Where the body of a flow puts its elements.
///
/// Threading: only the collecting coroutine may emit, which includes the scopes that it awaits in
///   the same context. For anything else there are channel_flow and flows::flow_on.
/// Lifetime: it lasts as long as the body that it was given to.
template <class T>
class FlowCollector {
 public:
  FlowCollector(const FlowCollector&) GALPI_REFUSED(
      "galpi: take the collector as `FlowCollector<T>&`, and capture it by reference.");
  FlowCollector& operator=(const FlowCollector&) = delete;

  /// Passes `element` downstream, and returns when that has dealt with it.
  ///
  /// Cancellation: checks first, and again after the element has passed if the budget is spent.
  ///   It also unwinds when the downstream wants no more.
  /// Throws: the downstream's error. Misuse from another coroutine or context, and after an emit
  ///   that threw or unwound.
  [[nodiscard]] auto emit(T element) { return detail::Emit<T>(guard_, sink_, std::move(element)); }

  /// Emits every element of `source`. A flow may recurse through this, to any depth: an element
  /// costs only the operators that it passes, and nothing for each level.
  template <AnyFlow F>
    requires std::convertible_to<FlowElement<F>, T>
  Task<> emit_all(F source) {
    co_await detail::EnterGuard(guard_);
    co_await source.feed(detail::CollectorSink<T>{sink_, guard_.is_inside});
  }

 private:
  template <class, class>
  friend class detail::Outlet;

  // One that feeds `outer`, another collector, emits straight into that one's sink, under its flag.
  FlowCollector(detail::AnySink<T>& sink, const detail::CollectorSink<T>* outer) noexcept
      : sink_(outer ? outer->down : sink), guard_(outer ? &outer->is_inside : nullptr) {}

  detail::AnySink<T>& sink_;
  detail::EmitGuard guard_;
};

namespace detail {

/// A sink with a FlowCollector in front, for whoever awaits open().
template <class T, class S>
class Outlet {
 public:
  /// A stage that `may_close` the collector must not close an outer one.
  explicit Outlet(S&& sink, bool may_close = false)
      : sink_(std::move(sink)),
        collector_(sink_.erased(), may_close ? nullptr : sink_.erased().as_collector_sink()) {}

  [[nodiscard]] EnterGuard open() noexcept { return EnterGuard(collector_.guard_); }
  [[nodiscard]] FlowCollector<T>& collector() noexcept { return collector_; }
  [[nodiscard]] bool& is_inside() noexcept { return collector_.guard_.is_inside; }

  /// From now on an emit ends as `ending` has, which is no success and must outlast the collector's
  /// use.
  void close(const Result<>& ending) noexcept {
    collector_.guard_.is_inside = true;
    collector_.guard_.ended_by = &ending;
  }

  Task<> push(T&& element) { return sink_.push(std::move(element)); }

 private:
  ErasedSink<T, S> sink_;
  FlowCollector<T> collector_;
};

template <class T, class B>
class [[nodiscard]] BuiltFlow : public FlowOf<T> {
 public:
  explicit BuiltFlow(B&& body) : body_(std::move(body)) {}

  template <class S>
  Task<> feed(S sink) const {
    Outlet<T, S> outlet(std::move(sink));
    co_await outlet.open();
    co_await invoke_action(body_, outlet.collector());
    co_await SpendBudget();
  }

 private:
  B body_;
};

/// A part that copies of a flow share through a Ref, which compiles far faster than a shared_ptr.
class GALPI_API SharedFlowPart {
 public:
  SharedFlowPart() = default;
  SharedFlowPart(const SharedFlowPart&) = delete;
  SharedFlowPart& operator=(const SharedFlowPart&) = delete;
  virtual ~SharedFlowPart();

  void retain() const noexcept { owners_.add(); }
  void release() const noexcept;

 private:
  mutable RefCount owners_;
};

/// What a Flow<T> points at.
template <class T>
class FlowSource : public SharedFlowPart {
 public:
  virtual Task<> feed(AnySink<T>& sink) const = 0;
  [[nodiscard]] virtual FlowKind kind() const noexcept { return FlowKind::plain; }
};

template <class T, class F>
class HeldFlow final : public FlowSource<T> {
 public:
  explicit HeldFlow(F&& flow) : flow_(std::move(flow)) {}

  Task<> feed(AnySink<T>& sink) const override { return flow_.feed(SinkRef<AnySink<T>>{sink}); }
  [[nodiscard]] FlowKind kind() const noexcept override { return kind_of(flow_); }

 private:
  F flow_;
};

[[noreturn]] GALPI_API void throw_empty_flow();

template <class T>
class ErasedFlow : public FlowOf<T> {
 public:
  ErasedFlow() = default;
  explicit ErasedFlow(Ref<const FlowSource<T>> source) noexcept : source_(std::move(source)) {}

  template <class S>
  Task<> feed(S sink) const {
    ErasedSink<T, S> erased(std::move(sink));
    co_await source().feed(erased.erased());
  }

  /// The other kinds name the class of a source, which a flow that holds this one does not have.
  friend FlowKind kind_of(const ErasedFlow& flow) noexcept {
    const FlowKind kind = flow.source_ ? flow.source_->kind() : FlowKind::plain;
    return kind == FlowKind::shared || kind == FlowKind::state ? kind : FlowKind::plain;
  }

  [[nodiscard]] bool has_source() const noexcept { return static_cast<bool>(source_); }
  [[nodiscard]] const FlowSource<T>& source() const {
    if (!source_) throw_empty_flow();
    return *source_;
  }

 private:
  Ref<const FlowSource<T>> source_;
};

}  // namespace detail

/// Any flow of T, under one name: for a function's result, a parameter or a member. It costs one
/// virtual call for each element. Copies share the flow.
///
/// Threading: it may be copied and collected from any thread, also by several coroutines at once.
template <class T>
class [[nodiscard]] Flow : public detail::ErasedFlow<T> {
 public:
  /// Holds nothing, like one that has been moved from. Collecting it is a Misuse.
  Flow() = default;

  template <AnyFlow F>
    requires(!std::same_as<F, Flow> && std::same_as<FlowElement<F>, T>)
  Flow(F flow)
      : detail::ErasedFlow<T>(detail::Ref<const detail::FlowSource<T>>::adopt(
            new detail::HeldFlow<T, F>(std::move(flow)))) {}

  explicit Flow(detail::Ref<const detail::FlowSource<T>> source) noexcept
      : detail::ErasedFlow<T>(std::move(source)) {}
};

template <AnyFlow F>
Flow(F) -> Flow<FlowElement<F>>;

/// A cold flow: each collection runs `body(FlowCollector<T>&)` anew, in the collector's coroutine.
///
/// Lifetime: the flow owns `body`, and a collection owns the flow, so captures cannot dangle.
template <class T, class B>
[[nodiscard]] auto flow(B body) {
  static_assert(std::invocable<const B&, FlowCollector<T>&>,
                "galpi: flow<T> needs a callable (FlowCollector<T>&) that is not mutable");
  return detail::BuiltFlow<T, B>(std::move(body));
}

using detail::refusals::flow;

}  // namespace galpi

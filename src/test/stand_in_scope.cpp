#include "stand_in_scope.hpp"

#include <memory>
#include <string>
#include <utility>

namespace galpi::detail {
namespace {

/// An executor of its own, so that with_context suspends as it would on the way to the real one.
class StandIn final : public Executor {
 public:
  StandIn(VirtualLoop& loop, std::string name, VirtualLoop::Order order,
          const Executor* owner = nullptr)
      : loop_(loop.shared_from_this()), name_(std::move(name)), order_(order), owner_(owner) {
    if (order != VirtualLoop::Order::any) return;
    one_thread_ =
        std::make_unique<StandIn>(loop, name_ + " thread", VirtualLoop::Order::of_arrival, this);
  }

  /// Null unless `executor` stands for a pool, as a test's own dispatcher does.
  static VirtualLoop* loop_of_pool(Executor& executor) noexcept {
    const auto* const stand_in = dynamic_cast<StandIn*>(&executor);
    if (!stand_in) return dynamic_cast<VirtualLoop*>(&executor);
    return stand_in->order_ == VirtualLoop::Order::any ? stand_in->loop_.get() : nullptr;
  }

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override {
    loop_->enqueue(runnable, reason, order_);
  }
  TimerQueue& timers() override { return loop_->timers(); }
  Executor* single_thread() noexcept override { return one_thread_ ? one_thread_.get() : this; }
  [[nodiscard]] const Executor* owner() const noexcept override { return owner_; }
  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    return loop_->needs_calling_thread();
  }
  [[nodiscard]] std::string name() const override { return name_; }

 private:
  std::shared_ptr<VirtualLoop> loop_;
  std::string name_;
  VirtualLoop::Order order_;
  const Executor* owner_;
  std::unique_ptr<StandIn> one_thread_;
};

bool preempt_on_pool(const Caller& caller) noexcept {
  VirtualLoop* const loop = StandIn::loop_of_pool(caller.executor());
  return loop && loop == ThreadLoop::current() && loop->preempt(caller);
}

}  // namespace

StandInScope::StandInScope(VirtualLoop& loop, bool is_wanted)
    : cpu_(make_dispatcher<StandIn>(loop, "virtual cpu", VirtualLoop::Order::any)),
      io_(make_dispatcher<StandIn>(loop, "virtual io", VirtualLoop::Order::any)),
      main_(make_dispatcher<StandIn>(loop, "virtual main", VirtualLoop::Order::of_arrival)),
      outer_(std::exchange(stand_ins(), is_wanted ? &own_ : nullptr)) {
  if (loop.schedule()) preemption_hook = preempt_on_pool;
}

}  // namespace galpi::detail

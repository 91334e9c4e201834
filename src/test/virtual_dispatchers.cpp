#include "virtual_dispatchers.hpp"

#include <memory>
#include <string>
#include <utility>

namespace galpi::detail {
namespace {

/// An executor of its own, so that with_context suspends as it would on the way to the real one.
class VirtualExecutor final : public Executor {
 public:
  VirtualExecutor(VirtualLoop& loop, std::string name, VirtualLoop::Order order,
                  const Executor* owner = nullptr)
      : loop_(loop.shared_from_this()), name_(std::move(name)), order_(order), owner_(owner) {
    if (order != VirtualLoop::Order::any) return;
    if (loop.schedule()) enable_preemption();
    one_thread_ = std::make_unique<VirtualExecutor>(loop, name_ + " thread",
                                                    VirtualLoop::Order::of_arrival, this);
  }

  void dispatch(Runnable& runnable, DispatchReason reason) noexcept override {
    loop_->enqueue(runnable, reason, order_);
  }
  TimerQueue& timers() override { return loop_->timers(); }
  Executor* single_thread() noexcept override { return one_thread_ ? one_thread_.get() : this; }
  [[nodiscard]] bool is_serial() const noexcept override { return true; }
  [[nodiscard]] const Executor* owner() const noexcept override { return owner_; }
  [[nodiscard]] bool needs_calling_thread() const noexcept override {
    return loop_->needs_calling_thread();
  }
  [[nodiscard]] bool is_current() const noexcept override { return loop_->is_current(); }
  [[nodiscard]] std::string name() const override { return name_; }

 private:
  bool preempt(const Caller& caller) noexcept override { return loop_->preempt(caller); }

  std::shared_ptr<VirtualLoop> loop_;
  std::string name_;
  VirtualLoop::Order order_;
  const Executor* owner_;
  std::unique_ptr<VirtualExecutor> one_thread_;
};

}  // namespace

VirtualDispatchers::VirtualDispatchers(VirtualLoop& loop, bool is_wanted)
    : cpu_(make_dispatcher<VirtualExecutor>(loop, "virtual cpu", VirtualLoop::Order::any)),
      io_(make_dispatcher<VirtualExecutor>(loop, "virtual io", VirtualLoop::Order::any)),
      main_(make_dispatcher<VirtualExecutor>(loop, "virtual main", VirtualLoop::Order::of_arrival)),
      outer_(exchange_current(is_wanted ? this : nullptr)) {}

}  // namespace galpi::detail

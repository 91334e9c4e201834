#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/channel/channel_status.hpp>
#include <galpi/channel/detail/channel_state.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// How an operation reaches its channel. One that is awaited where it is made only borrows it. One
/// that is moved is being stored, and takes a share.
template <class T>
class ChannelLoan {
 public:
  explicit ChannelLoan(ChannelState<T>& state) noexcept : state_(&state) {}
  explicit ChannelLoan(Ref<ChannelState<T>> share) noexcept
      : state_(share.get()), share_(std::move(share)) {}
  ChannelLoan(ChannelLoan&& other) noexcept
      : ChannelLoan(Ref<ChannelState<T>>::share(other.state_)) {}

  ChannelState<T>* operator->() const noexcept { return state_; }

  /// Keeps a channel that has an undelivered-element handler, which may be needed after the wait.
  void keep_if_it_reports() noexcept {
    if (state_->reports() && !share_) share_ = Ref<ChannelState<T>>::share(state_);
  }

  /// Null if the channel may be gone, in which case it has no such handler.
  [[nodiscard]] ChannelState<T>* kept() const noexcept { return share_.get(); }

 private:
  ChannelState<T>* state_;
  Ref<ChannelState<T>> share_;
};

template <class T, AtEnd End>
using Received = std::conditional_t<
    End == AtEnd::error, T,
    std::conditional_t<End == AtEnd::nothing, std::optional<T>, ChannelResult<T>>>;

template <class T, AtEnd End>
Received<T, End> finish_receive(const ChannelRequest& receiver, std::optional<T>& slot,
                                ChannelState<T>* reporter) {
  if (receiver.refusal) [[unlikely]] {
    if constexpr (End == AtEnd::nothing) {
      if (receiver.refusal.kind() == Refusal::Kind::closed) return {};
    } else if constexpr (End == AtEnd::result) {
      if (!receiver.refusal.is_of_move()) {
        return {{}, ChannelStatus::closed, receiver.refusal.as_error()};
      }
    }
    receiver.refusal.raise();
  }
  try {
    if constexpr (End == AtEnd::nothing) {
      return std::optional<T>(std::in_place, std::move(*slot));
    } else if constexpr (End == AtEnd::result) {
      return {std::move(slot), ChannelStatus::ok, nullptr};
    } else {
      return static_cast<T>(std::move(*slot));
    }
  } catch (...) {
    if (reporter) reporter->report(*slot);
    throw;
  }
}

template <class T>
class [[nodiscard("nothing happens without co_await")]] Send final : private Waiter {
 public:
  template <class Channel, class Element>
  Send(Channel&& channel, Element&& element)
      : channel_(std::forward<Channel>(channel)), element_(std::forward<Element>(element)) {}
  Send(Send&& other) noexcept(std::is_nothrow_move_constructible_v<T>)
      : Send(std::move(other.channel_), std::move(other.element_)) {}

  GALPI_ALWAYS_INLINE bool suspend(Caller caller) {
    if (party_.element) throw_element_spent();
    party_.element = std::addressof(element_);
    if (!channel_->push_or_lock(element_)) return send_locked(caller);
    return caller.spend_budget() && caller.yield();
  }

  void resume() {
    if (!party_.refusal) [[likely]] {
      return;
    }
    report();
    party_.refusal.raise();
  }

 private:
  bool send_locked(Caller caller) noexcept {
    party_.waiter = this;
    party_.owes_report = true;
    channel_.keep_if_it_reports();
    const bool drops = channel_->drops();
    bind(caller);
    const Attempt attempt = channel_->send_locked(party_);
    if (attempt == Attempt::moved) [[likely]] {
      return caller.spend_budget() && caller.yield();
    }
    if (attempt == Attempt::would_wait) return wait(WaitMode::cancellable_queued);
    report();
    if (party_.refusal && party_.refusal.is_of_move()) return false;
    const bool checks =
        party_.refusal && (!drops || party_.refusal.kind() == Refusal::Kind::cancelled);
    return (checks && caller.check()) || (caller.spend_budget() && caller.yield());
  }

  void report() noexcept {
    if (channel_.kept()) channel_->report_if_owed(party_);
  }

  void on_cancel() noexcept override {
    channel_->withdraw_sender(party_);
    report();
    commit(Resumption::cancelled);
  }

  [[nodiscard]] std::string describe() const override { return "room in a channel"; }

  ChannelLoan<T> channel_;
  ChannelRequest party_;
  T element_;
};

template <class T, AtEnd End>
class [[nodiscard("nothing happens without co_await")]] Receive final : private Waiter {
 public:
  explicit Receive(ChannelState<T>& channel) noexcept : channel_(channel) {}
  explicit Receive(Ref<ChannelState<T>> channel) noexcept : channel_(std::move(channel)) {}
  Receive(Receive&& other) noexcept : channel_(std::move(other.channel_)) {}

  bool suspend(Caller caller) noexcept {
    party_.element = &slot_;
    party_.waiter = this;
    party_.at_end = End;
    serial_ = channel_->serial();
    if (serial_ == 0) channel_.keep_if_it_reports();
    bind(caller);
    const Attempt attempt = channel_->receive(party_);
    if (attempt == Attempt::would_wait) return wait(WaitMode::cancellable_queued);
    if (party_.refusal) [[unlikely]] {
      if (party_.refusal.is_of_move()) return false;
      if (party_.throws_abandoned() && caller.check()) return true;
    }
    return caller.spend_budget() && caller.yield(*this);
  }

  auto resume() { return finish_receive<T, End>(party_, slot_, channel_.kept()); }

  void give_back(Received<T, End>&& value) noexcept {
    if constexpr (End != AtEnd::error) {
      if (value) return_to_channel(*value);
    } else {
      return_to_channel(value);
    }
  }

 private:
  void return_to_channel(T& element) noexcept {
    if (channel_.kept()) return channel_->take_back(element, party_.ticket);
    if (ChannelCore* const channel = ChannelCore::begin_visit(serial_)) {
      channel_->take_back(element, party_.ticket);
      channel->end_visit();
    }
  }

  void on_cancel() noexcept override {
    channel_->withdraw_receiver(party_);
    commit(Resumption::cancelled);
  }

  void on_lost() noexcept override {
    if (!party_.refusal) return_to_channel(*slot_);
  }

  [[nodiscard]] std::string describe() const override { return "an element from a channel"; }

  ChannelLoan<T> channel_;
  ChannelCore::Serial serial_ = 0;
  ChannelRequest party_;
  std::optional<T> slot_;
};

}  // namespace galpi::detail

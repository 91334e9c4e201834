#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/channel/channel.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/select/clause.hpp>

namespace galpi {

namespace detail {

/// How a select goes on after `request` has made `attempt`.
[[nodiscard]] GALPI_API Clause::Entry entry_after(Attempt attempt,
                                                  const ChannelRequest& request) noexcept;

/// `Held` is T, or T& for an element that stays with the sender unless the clause wins.
template <class T, class Held>
class SendClause final : public Clause {
 public:
  template <class Element>
  SendClause(Ref<ChannelState<T>> channel, Element&& element)
      : channel_(std::move(channel)), element_(std::forward<Element>(element)) {}

  void take() {
    if (!party_.refusal) return;
    on_lost();
    party_.refusal.raise();
  }

 private:
  Entry enter(Caller /*caller*/) override {
    party_.element = std::addressof(element_);
    if (!std::exchange(party_.clause, this)) {
      // With a drop policy it acts as try_send, which reports nothing.
      party_.owes_report = !std::is_reference_v<Held> && !channel_->drops();
    }
    const Attempt attempt = channel_->send(party_);
    if (attempt == Attempt::refused) on_lost();
    return entry_after(attempt, party_);
  }

  void withdraw() noexcept override { channel_->withdraw_sender(party_); }
  void on_passed_over() noexcept override { on_lost(); }
  void on_lost() noexcept override { channel_->report_if_owed(party_); }
  [[nodiscard]] std::string describe() const override { return "room in a channel"; }

  Ref<ChannelState<T>> channel_;
  ChannelRequest party_;
  Held element_;
};

template <class T, AtEnd End>
class ReceiveClause final : public Clause {
 public:
  explicit ReceiveClause(Ref<ChannelState<T>> channel) noexcept : channel_(std::move(channel)) {}

  auto take() { return finish_receive<T, End>(party_, slot_, channel_.get()); }

 private:
  Entry enter(Caller /*caller*/) override {
    party_.element = &slot_;
    party_.clause = this;
    party_.at_end = End;
    return entry_after(channel_->receive(party_), party_);
  }

  void withdraw() noexcept override { channel_->withdraw_receiver(party_); }
  void on_lost() noexcept override {
    if (slot_) channel_->take_back(*slot_, party_.ticket);
  }
  [[nodiscard]] std::string describe() const override { return "an element from a channel"; }

  Ref<ChannelState<T>> channel_;
  ChannelRequest party_;
  std::optional<T> slot_;
};

}  // namespace detail

/// A select case: receives from a Channel or a ReceiveChannel and calls `handler(element)`, or
/// throws as receive() would.
template <class Self, class T, class Handler>
auto on_receive(const detail::Receiving<Self, T>& channel, Handler&& handler) {
  return on_clause(detail::ReceiveClause<T, detail::AtEnd::error>(
                       handle_of(static_cast<const Self&>(channel)).share()),
                   std::forward<Handler>(handler));
}

/// The same for next(): the handler takes a std::optional, which is empty after a plain close.
template <class Self, class T, class Handler>
auto on_next(const detail::Receiving<Self, T>& channel, Handler&& handler) {
  return on_clause(detail::ReceiveClause<T, detail::AtEnd::nothing>(
                       handle_of(static_cast<const Self&>(channel)).share()),
                   std::forward<Handler>(handler));
}

/// The same for receive_catching(): the handler takes a ChannelResult.
template <class Self, class T, class Handler>
auto on_receive_catching(const detail::Receiving<Self, T>& channel, Handler&& handler) {
  return on_clause(detail::ReceiveClause<T, detail::AtEnd::result>(
                       handle_of(static_cast<const Self&>(channel)).share()),
                   std::forward<Handler>(handler));
}

/// A select case: sends `element` to a Channel or a SendChannel and calls `handler()`, or throws as
/// send() would.
///
/// Lifetime: the case owns the element. If it has waited and another wins, the element goes to
///   on_undelivered; if an earlier case is ready at once, it is only destroyed. To keep it unless
///   it is sent, pass `std::ref(element)`.
template <class Self, class T, class Element = T, class Handler>
  requires std::convertible_to<Element, T> || std::same_as<Element, std::reference_wrapper<T>>
auto on_send(const detail::Sending<Self, T>& channel, Element&& element, Handler&& handler) {
  using Held = std::conditional_t<std::same_as<Element, std::reference_wrapper<T>>, T&, T>;
  return on_clause(detail::SendClause<T, Held>(handle_of(static_cast<const Self&>(channel)).share(),
                                               std::forward<Element>(element)),
                   std::forward<Handler>(handler));
}

}  // namespace galpi

#pragma once

#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

#include <galpi/channel/detail/channel_core.hpp>
#include <galpi/channel/detail/element_queue.hpp>
#include <galpi/core/unhandled.hpp>

namespace galpi::detail {

/// What came of an attempt to send or receive.
enum class Attempt : std::uint8_t {
  moved,       ///< The element has changed hands.
  dropped,     ///< A full drop_latest channel has accepted the element without taking it.
  refused,     ///< The party's refusal says why.
  would_wait,  ///< It has been linked, if it can wait.
  beaten,      ///< Its select has been won by another clause.
  again,       ///< Its select is claimed, but the partner had gone.
};

/// A channel's elements, and the rules by which they move. If an element's move throws, the element
/// stays where it was, and each party that had been committed to that move gets the error.
template <class T>
class ChannelState final : public ChannelCore {
 public:
  using Handler = Callback<void(T&&)>;

  ChannelState(std::size_t capacity, BufferOverflow overflow, Handler on_undelivered) noexcept
      : ChannelCore(capacity, overflow), on_undelivered_(std::move(on_undelivered)) {}
  ~ChannelState() override { discard(buffer_); }

  [[nodiscard]] bool reports() const noexcept { return static_cast<bool>(on_undelivered_); }

  void report(T& element) const noexcept {
    if (on_undelivered_) call_and_report([&] { on_undelivered_(std::move(element)); });
  }
  void report_if_owed(Party& sender) const noexcept {
    if (std::exchange(sender.owes_report, false)) report(element_of(sender));
  }

  Attempt send(Party& sender) noexcept {
    std::unique_lock lock(lock_);
    const bool has_room = buffer_.size() < capacity_;
    const bool is_ready = cause_ || has_room || drops() || has_partner(receivers_, sender);
    if (!is_ready) return link(senders_, sender);
    if (sender.clause && !sender.claim()) return Attempt::beaten;
    if (cause_) [[unlikely]] {
      return refuse(sender, cause_);
    }
    if (Party* receiver = claim_first(receivers_)) {
      const Attempt attempt = hand_over(sender, *receiver);
      lock.unlock();
      receiver->commit();
      return attempt;
    }
    if (has_room) return push(sender);
    if (overflow_ == BufferOverflow::drop_latest) return Attempt::dropped;
    if (overflow_ == BufferOverflow::drop_oldest) return push_out_oldest(sender, lock);
    return sender.clause ? Attempt::again : link(senders_, sender);
  }

  Attempt receive(Party& receiver) noexcept {
    std::unique_lock lock(lock_);
    const bool is_ready = !buffer_.empty() || cause_ || has_partner(senders_, receiver);
    if (!is_ready) return link(receivers_, receiver);
    if (receiver.clause && !receiver.claim()) return Attempt::beaten;
    if (!buffer_.empty()) return pop(receiver, lock);
    if (Party* sender = claim_first(senders_)) {
      const Attempt attempt = hand_over(*sender, receiver);
      lock.unlock();
      sender->commit();
      return attempt;
    }
    if (cause_) return refuse(receiver, cause_);
    return receiver.clause ? Attempt::again : link(receivers_, receiver);
  }

  /// The producers come first. One that met the cancelled channel before that would fail.
  void cancel() noexcept {
    const auto self = Ref<ChannelState>::share(this);
    cancel_producers();
    close_and_discard();
  }

  /// The rest of cancel(). The caller must have a share.
  void close_and_discard() noexcept {
    close(Refusal(Refusal::Kind::cancelled));
    ElementQueue<T> buffered;
    lock_.lock();
    buffer_.move_into(buffered);
    lock_.unlock();
    IntrusiveList<Party> refused;
    while (discard_newest_sender(refused)) {
    }
    discard(buffered);
    commit_all(refused);
  }

  [[nodiscard]] bool is_drained() noexcept {
    const std::lock_guard lock(lock_);
    return cause_ && buffer_.empty() && senders_.empty();
  }

 private:
  using Lock = std::unique_lock<BiasedLock>;

  static T& element_of(const Party& sender) noexcept { return *static_cast<T*>(sender.element); }
  static std::optional<T>& slot_of(const Party& receiver) noexcept {
    return *static_cast<std::optional<T>*>(receiver.element);
  }

  static Attempt link(IntrusiveList<Party>& waiting, Party& party) noexcept {
    if (party.waiter || party.clause) waiting.push_back(party);
    return Attempt::would_wait;
  }

  static Attempt refuse(Party& party, Refusal why) noexcept {
    party.refusal = std::move(why);
    return Attempt::refused;
  }

  /// Runs `move`, and refuses `party` with what that throws.
  static Attempt try_move(Party& party, auto move) noexcept {
    try {
      move();
      return Attempt::moved;
    } catch (...) {
      return refuse(party, Refusal(Refusal::Kind::failed_move, std::current_exception()));
    }
  }

  static Attempt hand_over(Party& sender, Party& receiver) noexcept {
    const Attempt attempt = try_move(sender, [&] {
      slot_of(receiver).emplace(std::move(element_of(sender)));
      sender.owes_report = false;
    });
    return attempt == Attempt::moved ? attempt : refuse(receiver, sender.refusal);
  }

  Attempt push(Party& sender) noexcept {
    return try_move(sender, [&] {
      buffer_.push_back(std::move(element_of(sender)));
      sender.owes_report = false;
    });
  }

  Attempt push_out_oldest(Party& sender, Lock& lock) noexcept {
    std::optional<T> oldest;
    Attempt attempt = try_move(sender, [&] { oldest.emplace(std::move(buffer_.front())); });
    if (attempt != Attempt::moved) return attempt;
    buffer_.pop_front();
    attempt = push(sender);
    const auto self = Ref<ChannelState>::share(reports() ? this : nullptr);
    lock.unlock();
    if (self) report(*oldest);
    return attempt;
  }

  Attempt pop(Party& receiver, Lock& lock) noexcept {
    const Attempt attempt =
        try_move(receiver, [&] { slot_of(receiver).emplace(std::move(buffer_.front())); });
    if (attempt != Attempt::moved) return attempt;
    buffer_.pop_front();
    IntrusiveList<Party> served;
    while (Party* sender = claim_first(senders_)) {
      served.push_back(*sender);
      if (push(*sender) == Attempt::moved) break;
    }
    lock.unlock();
    commit_all(served);
    return attempt;
  }

  bool discard_newest_sender(IntrusiveList<Party>& refused) noexcept {
    Lock lock(lock_);
    const auto [sender, is_claimed] = unlink_newest(senders_);
    if (!sender) return false;
    if (is_claimed) {
      sender->refusal = cause_;
      refused.push_front(*sender);
      lock.unlock();
      report_if_owed(*sender);
    } else if (sender->owes_report && reports()) {
      // Its select has been won elsewhere, and may go on as soon as the lock is dropped.
      std::optional<T> element;
      Party unused;
      try_move(unused, [&] { element.emplace(std::move(element_of(*sender))); });
      sender->owes_report = !element;
      lock.unlock();
      if (element) report(*element);
    }
    return true;
  }

  void discard(ElementQueue<T>& elements) const noexcept {
    for (; !elements.empty(); elements.pop_back()) report(elements.back());
  }

  ElementQueue<T> buffer_;
  const Handler on_undelivered_;
};

}  // namespace galpi::detail

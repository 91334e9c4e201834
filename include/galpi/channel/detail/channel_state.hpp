#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <type_traits>
#include <utility>

#include <galpi/channel/detail/channel_core.hpp>
#include <galpi/channel/detail/element_queue.hpp>
#include <galpi/core/unhandled.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// What came of an attempt to send or receive.
enum class Attempt : std::uint8_t {
  moved,       ///< The element has changed hands.
  dropped,     ///< A full drop_latest channel has accepted the element without taking it.
  refused,     ///< The request's refusal says why.
  would_wait,  ///< It has been linked, if it can wait.
  beaten,      ///< Its select has been won by another clause.
  again,       ///< Its select is claimed, but the partner had gone.
};

/// A channel's elements, and the rules by which they move. If an element's move throws, the element
/// stays where it was, and each request that had been committed to that move gets the error.
///
/// Elements that have come back are received before the buffer's. They take none of its room, so
/// senders do not notice them, except that drop_oldest counts them and drops them first.
template <class T>
class ChannelState final : public ChannelCore {
 public:
  using Handler = Callback<void(T&&)>;

  ChannelState(std::size_t capacity, BufferOverflow overflow, Handler on_undelivered) noexcept
      : ChannelCore(capacity, overflow), on_undelivered_(std::move(on_undelivered)) {
    if (!reports()) list();  // Otherwise each operation has a share.
  }
  ~ChannelState() override {
    discard(buffer_);
    const std::unique_ptr<ChannelOutlet<T>> last(outlet());
    if (!last) return;
    {
      const std::lock_guard wait_for_receivers(last->lock);
    }
    discard(last->elements);
  }

  [[nodiscard]] bool reports() const noexcept { return static_cast<bool>(on_undelivered_); }

  void report(T& element) const noexcept {
    if (on_undelivered_) call_and_report([&] { on_undelivered_(std::move(element)); });
  }
  void report_if_owed(ChannelRequest& sender) const noexcept {
    if (std::exchange(sender.owes_report, false)) report(element_of(sender));
  }

  /// Disposes of an element that its receiver has not passed on. The caller must have a share, or
  /// be a visitor.
  void take_back(T& element, Ticket ticket) noexcept {
    if (reports()) return report(element);
    call_and_report([&] { put_back(std::make_unique<Returned>(std::move(element), ticket)); });
  }

  Attempt send(ChannelRequest& sender) noexcept {
    lock_.lock();
    return send_locked(sender);
  }

  /// Sends `element` if that only adds it to the buffer, and cannot fail. Otherwise it keeps lock_
  /// for send_locked().
  [[nodiscard]] GALPI_ALWAYS_INLINE bool push_or_lock(T& element) noexcept {
    lock_.lock();
    if (buffer_.size() >= room_ || !receivers_.empty() || cause_) return false;
    if (!buffer_.try_push_back(element)) return false;
    lock_.unlock();
    return true;
  }

  /// It releases lock_.
  Attempt send_locked(ChannelRequest& sender) noexcept {
    std::unique_lock lock(lock_, std::adopt_lock);
    const bool has_room = buffer_.size() < room_;
    const bool is_ready =
        cause_ || has_room || drops() || has_partner(receivers_, sender) || senders_may_not_wait_;
    if (!is_ready) return link(senders_, sender);
    if (sender.clause && !sender.claim()) return Attempt::beaten;
    if (cause_) [[unlikely]] {
      return refuse(sender, cause_);
    }
    if (ChannelRequest* receiver = claim_first(receivers_)) {
      const Attempt attempt = hand_over(sender, *receiver);
      lock.unlock();
      receiver->commit();
      return attempt;
    }
    if (has_room) return push(sender);
    if (overflow_ == BufferOverflow::drop_latest) return Attempt::dropped;
    if (overflow_ == BufferOverflow::drop_oldest) return push_out_oldest(sender, lock);
    if (senders_may_not_wait_) return refuse(sender, Refusal(Refusal::Kind::cancelled));
    return sender.clause ? Attempt::again : link(senders_, sender);
  }

  GALPI_ALWAYS_INLINE Attempt receive(ChannelRequest& receiver) noexcept {
    ChannelOutlet<T>* const front = outlet();
    if (front && front->has_elements.load(std::memory_order_relaxed) && !receiver.clause) {
      const std::lock_guard lock(front->lock);
      if (front->is_open && !front->elements.empty()) return pop_from(*front, receiver);
    }
    return receive_under_lock(receiver);
  }

  Attempt receive_under_lock(ChannelRequest& receiver) noexcept {
    std::unique_lock lock(lock_);
    if (!returned_.empty()) [[unlikely]] {
      return receiver.clause && !receiver.claim() ? Attempt::beaten : pop_returned(receiver);
    }
    if (outlet_has_elements() || is_worth_an_outlet()) [[unlikely]] {
      if (const std::optional<Attempt> attempt = receive_through_outlet(receiver)) return *attempt;
    }
    const bool is_ready = !buffer_.empty() || cause_ || has_partner(senders_, receiver);
    if (!is_ready) return link(receivers_, receiver);
    if (receiver.clause && !receiver.claim()) return Attempt::beaten;
    if (!buffer_.empty()) return pop(receiver, lock);
    if (ChannelRequest* sender = claim_first(senders_)) {
      const Attempt attempt = hand_over(*sender, receiver);
      lock.unlock();
      sender->commit();
      return attempt;
    }
    if (cause_) return refuse(receiver, cause_);
    return receiver.clause ? Attempt::again : link(receivers_, receiver);
  }

  /// The producers come first. One that met the cancelled channel before that would fail.
  void cancel(std::string_view reason = {}) noexcept {
    const auto self = Ref<ChannelState>::share(this);
    cancel_producers(reason);
    close_and_discard(reason);
  }

  /// The rest of cancel(). The caller must have a share.
  void close_and_discard(std::string_view reason = {}) noexcept {
    close(Refusal::of_cancel(reason));
    ElementQueue<T> buffered;
    ElementQueue<T> oldest;
    ReturnedElements<T> returned;
    lock_.lock();
    is_cancelled_ = true;
    buffer_.swap(buffered);
    if (ChannelOutlet<T>* const front = outlet()) {
      const std::lock_guard lock(front->lock);
      front->elements.swap(oldest);
      front->has_elements.store(false, std::memory_order_relaxed);
    }
    returned_.move_into(returned);
    lock_.unlock();
    IntrusiveList<ChannelRequest> refused;
    while (discard_newest_sender(refused)) {
    }
    discard(buffered);
    discard(oldest);
    commit_all(refused);
  }

  /// Refuses each sender who waits, now or later, as a cancelled channel would. Receivers notice
  /// nothing. The caller must have a share.
  void turn_away_waiting_senders() noexcept {
    lock_.lock();
    senders_may_not_wait_ = true;
    lock_.unlock();
    IntrusiveList<ChannelRequest> refused;
    while (discard_newest_sender(refused)) {
    }
    commit_all(refused);
  }

  [[nodiscard]] bool is_drained() noexcept {
    const std::lock_guard lock(lock_);
    return cause_ && !has_elements();
  }

  [[nodiscard]] bool is_open_and_empty() noexcept {
    const std::lock_guard lock(lock_);
    return !cause_ && !has_elements();
  }

  [[nodiscard]] std::size_t size() noexcept {
    const std::lock_guard lock(lock_);
    const std::size_t outside_outlet = returned_.size() + buffer_.size();
    ChannelOutlet<T>* const front = outlet();
    if (!front) return outside_outlet;
    const std::lock_guard outlet_lock(front->lock);
    return outside_outlet + front->elements.size();
  }

 private:
  using Lock = std::unique_lock<SpinLock>;
  using Returned = typename ReturnedElements<T>::Entry;

  // Under lock_.
  [[nodiscard]] bool has_elements() const noexcept {
    if (!returned_.empty() || !buffer_.empty() || !senders_.empty()) return true;
    ChannelOutlet<T>* const front = outlet();
    if (!front) return false;
    const std::lock_guard outlet_lock(front->lock);
    return !front->elements.empty();
  }

  static T& element_of(const ChannelRequest& sender) noexcept {
    return *static_cast<T*>(sender.element);
  }
  static std::optional<T>& slot_of(const ChannelRequest& receiver) noexcept {
    return *static_cast<std::optional<T>*>(receiver.element);
  }

  static Attempt link(IntrusiveList<ChannelRequest>& waiting, ChannelRequest& request) noexcept {
    if (request.waiter || request.clause) waiting.push_back(request);
    return Attempt::would_wait;
  }

  static Attempt refuse(ChannelRequest& request, Refusal why) noexcept {
    request.refusal = std::move(why);
    return Attempt::refused;
  }

  /// Runs `move`, and refuses `request` with what that throws.
  GALPI_ALWAYS_INLINE static Attempt try_move(ChannelRequest& request, auto move) noexcept {
    try {
      move();
      return Attempt::moved;
    } catch (...) {
      return refuse(request, Refusal(Refusal::Kind::failed_move, current_error()));
    }
  }

  Attempt hand_over(ChannelRequest& sender, ChannelRequest& receiver) noexcept {
    const Attempt attempt = try_move(sender, [&] {
      slot_of(receiver).emplace(std::move(element_of(sender)));
      sender.owes_report = false;
      receiver.ticket = next_ticket_++;
    });
    return attempt == Attempt::moved ? attempt : refuse(receiver, sender.refusal);
  }

  GALPI_ALWAYS_INLINE Attempt push(ChannelRequest& sender) noexcept {
    return try_move(sender, [&] {
      buffer_.push_back(std::move(element_of(sender)));
      sender.owes_report = false;
    });
  }

  Attempt push_out_oldest(ChannelRequest& sender, Lock& lock) noexcept {
    if (!returned_.empty()) [[unlikely]] {
      return push_out_returned(sender, lock);
    }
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

  Attempt pop(ChannelRequest& receiver, Lock& lock) noexcept {
    const Attempt attempt =
        try_move(receiver, [&] { slot_of(receiver).emplace(std::move(buffer_.front())); });
    if (attempt != Attempt::moved) return attempt;
    buffer_.pop_front();
    receiver.ticket = next_ticket_++;
    IntrusiveList<ChannelRequest> served;
    while (ChannelRequest* sender = claim_first(senders_)) {
      served.push_back(*sender);
      if (push(*sender) == Attempt::moved) break;
    }
    lock.unlock();
    commit_all(served);
    return attempt;
  }

  [[nodiscard]] ChannelOutlet<T>* outlet() const noexcept {
    return static_cast<ChannelOutlet<T>*>(outlet_.load(std::memory_order_acquire));
  }
  [[nodiscard]] bool outlet_has_elements() const noexcept {
    return outlet() && outlet()->has_elements.load(std::memory_order_acquire);
  }
  // Senders of any other channel wait for room, which each receiver must make.
  [[nodiscard]] bool is_worth_an_outlet() const noexcept {
    constexpr std::size_t least_elements = 16;
    return capacity_ == unlimited && buffer_.size() >= least_elements && !drops();
  }

  // Under lock_, with nothing returned. Gives nothing if the buffer is to be used after all.
  GALPI_NOINLINE std::optional<Attempt> receive_through_outlet(ChannelRequest& receiver) noexcept {
    if (!outlet()) outlet_.store(new (std::nothrow) ChannelOutlet<T>, std::memory_order_release);
    ChannelOutlet<T>* const front = outlet();
    if (!front) return std::nullopt;
    const std::lock_guard lock(front->lock);
    if (front->elements.empty()) {
      if (buffer_.empty()) return std::nullopt;
      front->elements.swap(buffer_);
      front->next_ticket = next_ticket_;
      next_ticket_ += static_cast<Ticket>(front->elements.size());
      front->has_elements.store(true, std::memory_order_relaxed);
    }
    front->is_open = true;
    return receiver.clause && !receiver.claim() ? Attempt::beaten : pop_from(*front, receiver);
  }

  GALPI_ALWAYS_INLINE static Attempt pop_from(ChannelOutlet<T>& front,
                                              ChannelRequest& receiver) noexcept {
    return try_move(receiver, [&] {
      slot_of(receiver).emplace(std::move(front.elements.front()));
      front.elements.pop_front();
      receiver.ticket = front.next_ticket++;
      if (front.elements.empty()) front.has_elements.store(false, std::memory_order_release);
    });
  }

  // Whatever is dropped here is destroyed after the lock has gone.
  void put_back(std::unique_ptr<Returned> entry) noexcept {
    Lock lock(lock_);
    const bool drops_oldest = overflow_ == BufferOverflow::drop_oldest;
    // A conflated channel never goes back to an older element, even if the newer one has left.
    const bool is_stale = drops_oldest && capacity_ == 1 && entry->ticket + 1 != next_ticket_;
    if (is_cancelled_ || is_stale) return;
    returned_.insert(std::move(entry));
    if (ChannelOutlet<T>* const front = outlet()) {
      const std::lock_guard outlet_lock(front->lock);
      front->is_open = false;
    }
    if (drops_oldest && buffer_.size() >= room_--) entry = unlink_returned();
    IntrusiveList<ChannelRequest> served;
    while (ChannelRequest* receiver = returned_.empty() ? nullptr : claim_first(receivers_)) {
      served.push_back(*receiver);
      pop_returned(*receiver);
    }
    lock.unlock();
    commit_all(served);
  }

  std::unique_ptr<Returned> unlink_returned() noexcept {
    if (overflow_ == BufferOverflow::drop_oldest) ++room_;
    return returned_.pop_front();
  }

  GALPI_NOINLINE Attempt pop_returned(ChannelRequest& receiver) noexcept {
    return try_move(receiver, [&] {
      slot_of(receiver).emplace(std::move(returned_.front().element));
      receiver.ticket = unlink_returned()->ticket;
    });
  }

  GALPI_NOINLINE Attempt push_out_returned(ChannelRequest& sender, Lock& lock) noexcept {
    const Attempt attempt = push(sender);
    const auto oldest = attempt == Attempt::moved ? unlink_returned() : nullptr;
    lock.unlock();
    return attempt;
  }

  bool discard_newest_sender(IntrusiveList<ChannelRequest>& refused) noexcept {
    Lock lock(lock_);
    const auto [sender, is_claimed] = unlink_newest(senders_);
    if (!sender) return false;
    if (is_claimed) {
      sender->refusal = cause_ ? cause_ : Refusal(Refusal::Kind::cancelled);
      refused.push_front(*sender);
      lock.unlock();
      report_if_owed(*sender);
    } else if (sender->owes_report && reports()) {
      // Its select has been won elsewhere, and may go on as soon as the lock is dropped.
      std::optional<T> element;
      ChannelRequest unused;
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
  ReturnedElements<T> returned_;  // Only without a handler.
  const Handler on_undelivered_;
};

}  // namespace galpi::detail

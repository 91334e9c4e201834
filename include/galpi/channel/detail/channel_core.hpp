#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/channel/buffer_overflow.hpp>
#include <galpi/channel/detail/outlet.hpp>
#include <galpi/channel/detail/returned_elements.hpp>
#include <galpi/core/callback.hpp>
#include <galpi/core/directory.hpp>
#include <galpi/core/result.hpp>
#include <galpi/core/waiter.hpp>
#include <galpi/job/job.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>
#include <galpi/select/clause.hpp>
#include <galpi/support/intrusive_list.hpp>
#include <galpi/support/ref.hpp>

namespace galpi::detail {

/// Why an operation on a channel moved no element.
class GALPI_API Refusal {
 public:
  enum class Kind : std::uint8_t { none, closed, cancelled, error, failed_move };

  Refusal() = default;
  explicit Refusal(Kind kind, std::exception_ptr error = nullptr) noexcept
      : kind_(kind), error_(std::move(error)) {}

  /// Of Kind::error, with the errors that `error` has suppressed.
  [[nodiscard]] static Refusal of_error(std::exception_ptr error) noexcept;
  /// Of Kind::cancelled.
  [[nodiscard]] static Refusal of_cancel(std::string_view reason) noexcept;

  explicit operator bool() const noexcept { return kind_ != Kind::none; }
  [[nodiscard]] Kind kind() const noexcept { return kind_; }

  [[nodiscard]] bool is_of_move() const noexcept { return kind_ == Kind::failed_move; }

  [[nodiscard]] Result<> outcome() const;
  [[noreturn]] void raise() const;

  /// What raise() throws, or null after a plain close.
  [[nodiscard]] std::exception_ptr as_error() const noexcept;

 private:
  // Every waiting request has a Refusal, so what few need is kept apart.
  struct Details {
    void retain() noexcept { owners.add(); }
    void release() noexcept {
      if (owners.drop()) delete this;
    }

    Result<> outcome;
    RefCount owners;
    std::string cancel_reason = {};
  };

  [[nodiscard]] std::string_view cancel_reason() const noexcept {
    return details_ ? details_->cancel_reason : std::string_view();
  }

  Kind kind_ = Kind::none;
  std::exception_ptr error_;
  Ref<Details> details_;
};

/// What a request gets from a channel that has ended.
enum class AtEnd : std::uint8_t {
  error,    ///< An exception, as send() and receive() do.
  nothing,  ///< An empty optional after a plain close, as next() does.
  result,   ///< A ChannelResult, however it ended.
};

/// A sender or a receiver: a plain operation's waiter, a select's clause, or neither if it cannot
/// wait. Whoever claims it unlinks it, and fills in its element or refusal.
struct ChannelRequest : ListLink<ChannelRequest> {
  [[nodiscard]] bool claim() const noexcept { return clause ? clause->claim() : waiter->claim(); }

  /// An error reaches a cancelled caller too. Abandoned, and an end that is a value, do not.
  [[nodiscard]] bool is_refused_with_error() const noexcept {
    if (!refusal) return false;
    if (refusal.kind() == Refusal::Kind::closed) return at_end == AtEnd::error;
    return refusal.is_of_move() ||
           (refusal.kind() == Refusal::Kind::error && at_end != AtEnd::result);
  }

  [[nodiscard]] bool throws_abandoned() const noexcept {
    return refusal.kind() == Refusal::Kind::cancelled && at_end != AtEnd::result;
  }

  void commit() const noexcept {
    if (clause) return clause->commit();
    waiter->commit(is_refused_with_error() ? Resumption::unchecked : Resumption::checked);
  }

  void* element = nullptr;  ///< A sender's T, or a receiver's std::optional<T>.
  Waiter* waiter = nullptr;
  Clause* clause = nullptr;
  Refusal refusal;
  AtEnd at_end = AtEnd::error;
  bool owes_report = false;  ///< A sender whose element is neither delivered nor reported yet.
  Ticket ticket = 0;         ///< Of the element that a receiver has been given.
};

// The half of a channel that does not depend on its elements' type.
//
// One lock guards everything but the outlet. Receivers wait only while the buffer is empty, and
// senders only while it is full. A request is claimed under the lock and committed after it; no
// handler runs under it. Once a thread has dropped the lock it may not touch the channel without a
// share, since the request that it served may destroy it.
//
// Handles count as owners. A plain operation only borrows, which spares each call two atomic
// writes: a channel with no owner lives on while any request is linked, and the last to leave
// deletes it. So a plain request that has lost its claim stays linked until it withdraws. One that
// has been served, and must give its element back, comes as a visitor, who keeps the channel too.
class GALPI_API ChannelCore : public DirectoryEntry, public Pooled {
 public:
  ChannelCore(std::size_t capacity, BufferOverflow overflow) noexcept;
  ChannelCore(const ChannelCore&) = delete;
  ChannelCore& operator=(const ChannelCore&) = delete;
  virtual ~ChannelCore() { unlist(); }

  void retain() noexcept { owners_.add(); }
  void release() noexcept {
    if (owners_.drop()) orphan();
  }

  /// Gives the channel of that serial, which then lives until end_visit(), or null if it is gone.
  [[nodiscard]] static ChannelCore* begin_visit(Serial serial) noexcept;
  void end_visit() noexcept;

  /// Returns true if the channel was open.
  bool close(const Refusal& cause) noexcept;
  void invoke_on_close(Callback<void(const Result<>&)> handler);
  [[nodiscard]] bool is_closed() noexcept;

  /// The job's end closes the channel, and cancelling the channel cancels the job.
  void tie_to_producer(const Job& job);

  /// Unlinks a request that is giving up. The channel may be gone afterwards.
  void withdraw_sender(ChannelRequest& sender) noexcept { withdraw(senders_, sender); }
  void withdraw_receiver(ChannelRequest& receiver) noexcept { withdraw(receivers_, receiver); }

  [[nodiscard]] bool drops() const noexcept { return overflow_ != BufferOverflow::suspend; }

 protected:
  void cancel_producers(std::string_view reason) noexcept;

  /// Whether `waiting` has a request that `active` could meet.
  [[nodiscard]] static bool has_partner(const IntrusiveList<ChannelRequest>& waiting,
                                        const ChannelRequest& active) noexcept {
    return !waiting.empty() && (!active.clause || has_partner_for_clause(waiting, *active.clause));
  }

  /// Claims and unlinks the first request that can be, or gives null.
  [[nodiscard]] GALPI_ALWAYS_INLINE static ChannelRequest* claim_first(
      IntrusiveList<ChannelRequest>& waiting) noexcept {
    ChannelRequest* const first = waiting.front();
    if (!first) return nullptr;
    if (!first->claim()) [[unlikely]] {
      return claim_past(waiting, *first);
    }
    waiting.remove(*first);
    return first;
  }

  struct Unlinked {
    ChannelRequest* request;
    bool is_claimed;
  };

  /// Unlinks the last request that can be claimed or is a clause, if there is one.
  [[nodiscard]] static Unlinked unlink_newest(IntrusiveList<ChannelRequest>& waiting) noexcept;

  static void commit_all(IntrusiveList<ChannelRequest>& claimed) noexcept {
    while (const ChannelRequest* request = claimed.pop_front()) request->commit();
  }

  std::atomic<OutletBase*> outlet_{nullptr};  // It is set once, under lock_.

 private:
  // These seldom change, and so keep lock_ off the line that a receiver reads to find the outlet.
  RefCount owners_;
  std::uint32_t visitors_ = 0;
  bool is_orphan_ = false;
  std::vector<Job> producers_;
  std::vector<Callback<void(const Result<>&)>> close_handlers_;

 protected:
  SpinLock lock_;
  const BufferOverflow overflow_;
  bool is_cancelled_ = false;
  bool senders_may_not_wait_ = false;
  Ticket next_ticket_ = 0;
  const std::size_t capacity_;
  std::size_t
      room_;  // The capacity, less the returned elements that drop_oldest counts against it.
  IntrusiveList<ChannelRequest> senders_;
  IntrusiveList<ChannelRequest> receivers_;
  Refusal cause_;

 private:
  void forget_finished_producer() noexcept;
  static bool has_partner_for_clause(const IntrusiveList<ChannelRequest>& waiting,
                                     const Clause& clause) noexcept;
  static ChannelRequest* claim_past(IntrusiveList<ChannelRequest>& waiting,
                                    ChannelRequest& dead) noexcept;
  void withdraw(IntrusiveList<ChannelRequest>& waiting, ChannelRequest& request) noexcept;
  void orphan() noexcept;
  [[nodiscard]] bool is_unused() const noexcept;
  void unlock_and_delete_if_unused() noexcept;
};

[[noreturn]] GALPI_API void throw_empty_channel();
[[noreturn]] GALPI_API void throw_negative_capacity();
[[noreturn]] GALPI_API void throw_element_spent();

}  // namespace galpi::detail

#include <galpi/flow/detail/shared_buffer.hpp>

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include <galpi/core/errors.hpp>

namespace galpi::detail {

// Elements are numbered as they come. Each cursor holds the number that it takes next.
//
//   oldest_         replay_from_          end()
//     | left to take by |  also replayed    |  publishers_, waiting with their elements
//     | the slowest     |                   |
//
// Cursors are not listed, only counted at each number, so nothing takes longer for there being
// many. oldest_ is the lowest cursor, or replay_from_ if that is lower. Dropping an element moves
// the count, and its cursors catch up with oldest_ when they are next used.
//
// The buffer is full when the lowest cursor is a whole capacity behind end(). With a capacity of 0
// it stays empty: cursors read number end() from the first publisher, who leaves when all have.
//
// lock_ guards everything, each cursor's next_ too. Waiters are committed, and elements destroyed,
// only after it, since either can run users' code.
class SharedBuffer {
 public:
  SharedBuffer(std::size_t replay, std::size_t extra, BufferOverflow overflow)
      : replay_(replay),
        capacity_(extra > unlimited - replay ? unlimited : replay + extra),
        overflow_(overflow) {}

  [[nodiscard]] Subscribers& subscribers() noexcept { return subscribers_; }

  [[nodiscard]] std::vector<HotValue> replayed() {
    const std::lock_guard lock(lock_);
    std::vector<HotValue> values;
    values.reserve(static_cast<std::size_t>(end() - replay_from_));
    for (std::uint64_t number = replay_from_; number < end(); ++number) {
      values.push_back(entry(number).element);
    }
    return values;
  }

  void reset_replay() {
    Section section(*this);
    replay_from_ = end();
    trim(section);
  }

  [[nodiscard]] bool try_publish(const HotValue& element) {
    Section section(*this);
    return offer(section, element);
  }

  [[nodiscard]] bool publish(Publish& publisher, Caller caller) {
    Section section(*this);
    if (offer(section, publisher.element_)) return false;
    if (caller.is_cancelled()) return caller.unwind();
    publisher.bind(caller);
    publishers_.push_back(publisher);
    if (capacity_ == 0 && publishers_.front() == &publisher) section.woken.add_all(idle_);
    return publisher.wait();
  }

  void withdraw(Publish& publisher) {
    Section section(*this);
    if (!publisher.is_linked()) return;
    const bool was_on_offer = capacity_ == 0 && publishers_.front() == &publisher;
    publishers_.remove(publisher);
    if (was_on_offer) end_offer(section);
  }

  void subscribe(SharedCursor& cursor) noexcept {
    const std::lock_guard lock(lock_);
    cursor.next_ = replay_from_;
    ++cursors_at(cursor.next_);
  }

  void unsubscribe(const SharedCursor& cursor) {
    Section section(*this);
    note_departure(section, place_of(cursor));
  }

  [[nodiscard]] HotValue try_take(SharedCursor& cursor) {
    Section section(*this);
    if (!has_element(cursor)) return nullptr;
    const std::uint64_t number = place_of(cursor);
    HotValue element = capacity_ == 0 ? first_publisher().element_ : entry(number).element;
    cursor.next_ = number + 1;
    ++cursors_at(cursor.next_);
    note_departure(section, number);
    return element;
  }

  [[nodiscard]] bool await_element(HotWaiter& waiter, const SharedCursor& cursor,
                                   Caller caller) noexcept {
    const std::lock_guard lock(lock_);
    if (has_element(cursor)) return false;
    waiter.bind(caller);
    idle_.push_back(waiter);
    return waiter.wait();
  }

  void stop_awaiting(HotWaiter& waiter) noexcept {
    const std::lock_guard lock(lock_);
    if (waiter.is_linked()) idle_.remove(waiter);
  }

 private:
  struct Entry {
    HotValue element;
    std::size_t cursors;  // Those that take it next.
  };

  /// Holds the lock, and what is to happen once that is released.
  struct Section {
    explicit Section(SharedBuffer& buffer) : lock(buffer.lock_) {}

    /// Returns false, and leaves `element` alone, if there is no memory to hold it in.
    bool discard(HotValue& element) noexcept {
      try {
        if (discarded) more_discarded.push_back(std::move(discarded));
      } catch (const std::bad_alloc&) {
        return false;
      }
      discarded = std::move(element);
      return true;
    }

    HotValue discarded;  // Mostly there is only one, which then costs no allocation.
    std::vector<HotValue> more_discarded;
    WakeList woken;
    std::lock_guard<SpinLock> lock;
  };

  [[nodiscard]] std::uint64_t end() const noexcept { return first_ + elements_.size(); }
  [[nodiscard]] Entry& entry(std::uint64_t number) noexcept {
    return elements_[static_cast<std::size_t>(number - first_)];
  }
  [[nodiscard]] std::size_t& cursors_at(std::uint64_t number) noexcept {
    if (number < end()) return entry(number).cursors;
    return number == end() ? cursors_at_end_ : cursors_past_offer_;
  }
  [[nodiscard]] std::uint64_t place_of(const SharedCursor& cursor) const noexcept {
    return std::max(cursor.next_, oldest_);
  }
  [[nodiscard]] bool is_full() noexcept {
    return end() - oldest_ >= capacity_ && cursors_at(oldest_) > 0;
  }
  [[nodiscard]] bool has_element(const SharedCursor& cursor) const noexcept {
    return place_of(cursor) < end() + (capacity_ == 0 && !publishers_.empty() ? 1 : 0);
  }
  [[nodiscard]] Publish& first_publisher() const noexcept {
    return static_cast<Publish&>(*publishers_.front());
  }

  bool offer(Section& section, const HotValue& element) {
    if (is_full() && overflow_ != BufferOverflow::drop_oldest) {
      return overflow_ == BufferOverflow::drop_latest;
    }
    append(section, element);
    return true;
  }

  /// Drops the oldest element if the buffer is full.
  void append(Section& section, const HotValue& element) {
    const bool drops = is_full();
    elements_.push_back({element, cursors_at_end_});
    cursors_at_end_ = 0;
    if (drops) cursors_at(oldest_ + 1) += std::exchange(cursors_at(oldest_), 0);
    if (end() - replay_from_ > replay_) ++replay_from_;
    trim(section);
    section.woken.add_all(idle_);
  }

  void trim(Section& section) noexcept {
    while (oldest_ < replay_from_ && entry(oldest_).cursors == 0) ++oldest_;
    for (; first_ < oldest_ && section.discard(elements_.front().element); ++first_) {
      elements_.pop_front();
    }
  }

  /// A cursor has left `number`. Only the last of the slowest makes room.
  void note_departure(Section& section, std::uint64_t number) noexcept {
    if (--cursors_at(number) > 0 || number != oldest_) return;
    trim(section);
    while (!publishers_.empty() && !is_full()) {
      Publish& publisher = first_publisher();
      publishers_.remove(publisher);
      const bool is_claimed = section.woken.add(publisher);
      if (capacity_ == 0) {
        end_offer(section);
      } else if (is_claimed) {
        try {
          append(section, publisher.element_);
        } catch (const std::bad_alloc&) {
          publisher.found_no_memory_ = true;
        }
      }
    }
  }

  /// With no buffer: the first publisher has left, so the next one's element is on offer.
  void end_offer(Section& section) noexcept {
    oldest_ = replay_from_ = ++first_;
    cursors_at_end_ += std::exchange(cursors_past_offer_, 0);
    if (!publishers_.empty()) section.woken.add_all(idle_);
  }

  const std::size_t replay_;
  const std::size_t capacity_;
  const BufferOverflow overflow_;
  Subscribers subscribers_;  // It has a lock of its own.

  SpinLock lock_;
  std::deque<Entry> elements_;
  std::uint64_t first_ = 0;  // Of elements_. It is oldest_, unless memory has run out.
  std::uint64_t oldest_ = 0;
  std::uint64_t replay_from_ = 0;
  std::size_t cursors_at_end_ = 0;
  std::size_t cursors_past_offer_ = 0;
  IntrusiveList<HotWaiter> idle_;
  IntrusiveList<HotWaiter> publishers_;
};

std::shared_ptr<SharedBuffer> make_shared_buffer(std::size_t replay, std::size_t extra,
                                                 BufferOverflow overflow) {
  refuse_negative(replay, "a shared flow's replay");
  refuse_negative(extra, "a shared flow's extra capacity");
  if (overflow != BufferOverflow::suspend && replay == 0 && extra == 0) {
    throw Misuse(
        "a MutableSharedFlow that drops elements needs a buffer; give it a replay or an extra "
        "capacity of at least 1");
  }
  return std::make_shared<SharedBuffer>(replay, extra, overflow);
}

Subscribers& subscribers_in(SharedBuffer& buffer) noexcept { return buffer.subscribers(); }

std::vector<HotValue> replay_in(SharedBuffer& buffer) { return buffer.replayed(); }

void reset_replay_in(SharedBuffer& buffer) { buffer.reset_replay(); }

bool try_publish(SharedBuffer& buffer, const HotValue& element) {
  return buffer.try_publish(element);
}

bool Publish::suspend(Caller caller) {
  return buffer_->publish(*this, caller) || (caller.spend_budget() && caller.yield());
}

void Publish::on_cancel() noexcept {
  buffer_->withdraw(*this);
  commit(Resumption::cancelled);
}

std::string Publish::describe() const { return "the subscribers of a shared flow"; }

// The count changes last, so that whoever sees it rise can reach the new subscriber.
SharedCursor::SharedCursor(SharedBuffer& buffer) : buffer_(buffer) {
  buffer_.subscribe(*this);
  try {
    rank_ = buffer_.subscribers().arrive();
  } catch (...) {
    buffer_.unsubscribe(*this);
    throw;
  }
}

SharedCursor::~SharedCursor() {
  buffer_.unsubscribe(*this);
  buffer_.subscribers().leave(rank_);
}

HotValue SharedCursor::try_take() { return buffer_.try_take(*this); }

bool SharedCursor::Arrival::suspend(Caller caller) noexcept {
  return cursor_.buffer_.await_element(*this, cursor_, caller);
}

void SharedCursor::Arrival::on_cancel() noexcept {
  cursor_.buffer_.stop_awaiting(*this);
  commit(Resumption::cancelled);
}

std::string SharedCursor::Arrival::describe() const { return "an element of a shared flow"; }

}  // namespace galpi::detail

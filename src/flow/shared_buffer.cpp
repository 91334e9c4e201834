#include <galpi/flow/detail/shared_buffer.hpp>

#include <algorithm>
#include <deque>
#include <mutex>

#include <galpi/core/errors.hpp>

namespace galpi::detail {

// Elements are numbered as they come. Each cursor holds the number that it takes next.
//
//   first_          replay_from_          end()
//     | left to take by |  also replayed    |  publishers_, waiting with their elements
//     | the slowest     |                   |
//
// slowest_ is the lowest cursor, which may also lie beyond replay_from_, and first_ the lower of
// the two. The buffer is full when end() - slowest_ reaches the capacity. With a capacity of 0 it
// stays empty: cursors read number end() from the first publisher, who leaves when all have.
//
// lock_ guards everything, each cursor's next_ too. Waiters are committed, and elements destroyed,
// only after it, since either can run users' code.
class SharedBuffer {
 public:
  SharedBuffer(std::size_t replay, std::size_t extra, BufferOverflow overflow)
      : replay_(replay),
        capacity_(extra > unlimited - replay ? unlimited : replay + extra),
        overflow_(overflow) {}

  [[nodiscard]] const std::shared_ptr<StateCell>& subscriber_count() const noexcept {
    return subscriber_count_;
  }

  [[nodiscard]] std::vector<HotValue> replayed() {
    const std::lock_guard lock(lock_);
    return {elements_.begin() + static_cast<std::ptrdiff_t>(replay_from_ - first_),
            elements_.end()};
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
    if (capacity_ == 0) section.woken.add_all(idle_);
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
    if (cursors_.empty() || cursor.next_ < slowest_) {
      slowest_ = cursor.next_;
      at_slowest_ = 0;
    }
    if (cursor.next_ == slowest_) ++at_slowest_;
    cursors_.push_back(cursor);
  }

  void unsubscribe(SharedCursor& cursor) {
    Section section(*this);
    cursors_.remove(cursor);
    note_departure(section, cursor.next_);
  }

  [[nodiscard]] HotValue try_take(SharedCursor& cursor) {
    Section section(*this);
    if (!has_element(cursor)) return nullptr;
    HotValue element =
        capacity_ == 0 ? first_publisher().element_ : elements_[cursor.next_ - first_];
    note_departure(section, cursor.next_++);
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
  [[nodiscard]] bool is_full() const noexcept {
    return !cursors_.empty() && (capacity_ == 0 || end() - slowest_ >= capacity_);
  }
  [[nodiscard]] bool has_element(const SharedCursor& cursor) const noexcept {
    return cursor.next_ < end() + (capacity_ == 0 && !publishers_.empty() ? 1 : 0);
  }
  [[nodiscard]] Publish& first_publisher() const noexcept {
    return static_cast<Publish&>(*publishers_.front());
  }

  bool offer(Section& section, const HotValue& element) {
    if (is_full()) {
      if (overflow_ != BufferOverflow::drop_oldest) return overflow_ == BufferOverflow::drop_latest;
      skip_to(slowest_ + 1);
    }
    append(section, element);
    return true;
  }

  void append(Section& section, const HotValue& element) {
    elements_.push_back(element);
    if (end() - replay_from_ > replay_) ++replay_from_;
    trim(section);
    section.woken.add_all(idle_);
  }

  void trim(Section& section) noexcept {
    const std::uint64_t needed = cursors_.empty() ? replay_from_ : std::min(slowest_, replay_from_);
    for (; first_ < needed && section.discard(elements_.front()); ++first_) elements_.pop_front();
  }

  /// Moves up the cursors that are before `number`, and finds the slowest anew.
  void skip_to(std::uint64_t number) noexcept {
    at_slowest_ = 0;
    for (SharedCursor* cursor = cursors_.front(); cursor; cursor = cursors_.after(*cursor)) {
      cursor->next_ = std::max(cursor->next_, number);
      if (at_slowest_ == 0 || cursor->next_ < slowest_) {
        slowest_ = cursor->next_;
        at_slowest_ = 0;
      }
      if (cursor->next_ == slowest_) ++at_slowest_;
    }
  }

  /// A cursor has left `number`. Only the last of the slowest makes room.
  void note_departure(Section& section, std::uint64_t number) noexcept {
    if (number != slowest_ || --at_slowest_ > 0) return;
    skip_to(0);
    while (!publishers_.empty() && (!is_full() || slowest_ > end())) {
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
    trim(section);
  }

  /// With no buffer: the first publisher has left, so the next one's element is on offer.
  void end_offer(Section& section) noexcept {
    replay_from_ = ++first_;
    skip_to(first_);
    if (!publishers_.empty()) section.woken.add_all(idle_);
  }

  const std::size_t replay_;
  const std::size_t capacity_;
  const BufferOverflow overflow_;
  const std::shared_ptr<StateCell> subscriber_count_ = make_subscriber_count();

  SpinLock lock_;
  std::deque<HotValue> elements_;
  std::uint64_t first_ = 0;
  std::uint64_t replay_from_ = 0;
  std::uint64_t slowest_ = 0;
  std::size_t at_slowest_ = 0;
  IntrusiveList<SharedCursor> cursors_;
  IntrusiveList<HotWaiter> idle_;
  IntrusiveList<HotWaiter> publishers_;
};

std::shared_ptr<SharedBuffer> make_shared_buffer(std::size_t replay, std::size_t extra,
                                                 BufferOverflow overflow) {
  if (overflow != BufferOverflow::suspend && replay == 0 && extra == 0) {
    throw Misuse(
        "a MutableSharedFlow that drops elements needs a buffer; give it a replay or an extra "
        "capacity of at least 1");
  }
  return std::make_shared<SharedBuffer>(replay, extra, overflow);
}

const std::shared_ptr<StateCell>& subscriber_count_in(const SharedBuffer& buffer) noexcept {
  return buffer.subscriber_count();
}

std::vector<HotValue> replay_in(SharedBuffer& buffer) { return buffer.replayed(); }

void reset_replay_in(SharedBuffer& buffer) { buffer.reset_replay(); }

bool try_publish(SharedBuffer& buffer, const HotValue& element) {
  return buffer.try_publish(element);
}

bool Publish::suspend(Caller caller) { return buffer_->publish(*this, caller); }

void Publish::on_cancel() noexcept {
  buffer_->withdraw(*this);
  commit(Resumption::cancelled);
}

std::string Publish::describe() const { return "the subscribers of a shared flow"; }

SharedCursor::SharedCursor(SharedBuffer& buffer) noexcept : buffer_(buffer) {
  buffer_.subscribe(*this);
}

SharedCursor::~SharedCursor() { buffer_.unsubscribe(*this); }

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

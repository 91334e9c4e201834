#include <galpi/flow/detail/subscribers.hpp>

#include <algorithm>
#include <bit>
#include <deque>
#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include <galpi/flow/flow.hpp>

namespace galpi::detail {
namespace {

constexpr std::size_t slots_per_word = 64;

std::uint64_t bit_of(std::size_t slot) { return std::uint64_t{1} << (slot % slots_per_word); }

/// The first slot from `first` on whose bit is clear, or one past the last word.
std::size_t free_slot_from(const std::vector<std::uint64_t>& taken, std::size_t first) {
  std::uint64_t skipped = bit_of(first) - 1;
  for (std::size_t word = first / slots_per_word; word < taken.size(); ++word) {
    const auto ones = static_cast<std::size_t>(std::countr_one(taken[word] | skipped));
    if (ones < slots_per_word) return word * slots_per_word + ones;
    skipped = 0;
  }
  return taken.size() * slots_per_word;
}

}  // namespace

/// The counts that one collector has yet to take. The owner's lock guards it.
class Subscribers::Watch : public ListLink<Watch> {
 public:
  /// Suspends until there is a count to take.
  class [[nodiscard]] Change final : private HotWaiter {
   public:
    explicit Change(Watch& watch) noexcept : watch_(watch) {}

    bool suspend(Caller caller) noexcept {
      const std::lock_guard lock(watch_.owner_.lock_);
      if (watch_.is_behind_ || !watch_.counts_.empty()) return false;
      bind(caller);
      watch_.waiter_ = this;
      return wait();
    }
    static void resume() noexcept {}

   private:
    void on_cancel() noexcept override {
      watch_.owner_.lock_.lock();
      watch_.waiter_ = nullptr;
      watch_.owner_.lock_.unlock();
      commit(Resumption::cancelled);
    }
    [[nodiscard]] std::string describe() const override {
      return "a subscriber to come to a flow or leave it";
    }

    Watch& watch_;
  };

  explicit Watch(Subscribers& owner) : owner_(owner) {
    const std::lock_guard lock(owner_.lock_);
    counts_.push_back(owner_.count_);
    owner_.watches_.push_back(*this);
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() {
    const std::lock_guard lock(owner_.lock_);
    owner_.watches_.remove(*this);
  }

  void add(std::size_t count, WakeList& woken) noexcept {
    try {
      if (!is_behind_) counts_.push_back(count);
    } catch (const std::bad_alloc&) {
      is_behind_ = true;
    }
    if (waiter_) woken.add(*std::exchange(waiter_, nullptr));
  }

  [[nodiscard]] std::optional<std::size_t> try_take() noexcept {
    const std::lock_guard lock(owner_.lock_);
    if (counts_.empty()) {
      return std::exchange(is_behind_, false) ? std::optional(owner_.count_) : std::nullopt;
    }
    const std::size_t oldest = counts_.front();
    counts_.pop_front();
    return oldest;
  }

 private:
  Subscribers& owner_;
  std::deque<std::size_t> counts_;
  bool is_behind_ = false;  // Leaving cannot fail, so without memory it skips to the newest count.
  HotWaiter* waiter_ = nullptr;
};

std::size_t Subscribers::arrive() {
  WakeList woken;
  const std::lock_guard lock(lock_);
  const std::size_t slot = take_slot();
  ++count_;
  report_count(woken);
  return slot + 1;
}

void Subscribers::leave(std::size_t rank) noexcept {
  const std::size_t slot = rank - 1;
  WakeList woken;
  const std::lock_guard lock(lock_);
  taken_slots_[slot / slots_per_word] &= ~bit_of(slot);
  if (--count_ == 0) next_slot_ = 0;
  report_count(woken);
}

std::size_t Subscribers::count() const noexcept {
  const std::lock_guard lock(lock_);
  return count_;
}

Task<> Subscribers::feed_counts(AnySink<std::size_t>& sink, Task<> greeting) {
  Watch watch(*this);
  if (greeting.valid()) co_await greeting;
  for (;;) {
    co_await CheckCancellation();
    co_await SpendBudget();
    if (const std::optional<std::size_t> count = watch.try_take()) {
      if (Task<> rest = sink.push(std::size_t{*count}); rest.valid()) co_await rest;
    } else {
      co_await Watch::Change(watch);
    }
  }
}

std::size_t Subscribers::take_slot() {
  if (count_ == slots_) {
    const std::size_t more = std::max<std::size_t>(2, 2 * slots_);
    taken_slots_.resize((more + slots_per_word - 1) / slots_per_word);
    slots_ = more;
  }
  std::size_t slot = free_slot_from(taken_slots_, next_slot_);
  if (slot >= slots_) slot = free_slot_from(taken_slots_, 0);
  taken_slots_[slot / slots_per_word] |= bit_of(slot);
  next_slot_ = (slot + 1) % slots_;
  return slot;
}

void Subscribers::report_count(WakeList& woken) noexcept {
  for (Watch* watch = watches_.front(); watch; watch = watches_.after(*watch)) {
    watch->add(count_, woken);
  }
}

}  // namespace galpi::detail

#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/body.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/detail/direct_run.hpp>
#include <galpi/job/detail/loop_elements.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// The total of a loop that has none.
struct NoTotal {};

/// parallel_for and parallel_reduce. Each lane has a part, which adds up a run of the elements.
template <class Elements, class F, class Total, class Combine>
class [[nodiscard("nothing happens without co_await")]] ParallelLoop final : public GroupCall {
  using Element = typename Elements::Reference;
  using Value = CallResult<const F, Element>;
  static constexpr bool suspends = Suspending<std::invoke_result_t<const F&, Element>>;
  static constexpr bool has_total = !std::is_same_v<Total, NoTotal>;

 public:
  template <class AnyF, class AnyCombine>
  ParallelLoop(Elements&& elements, AnyF&& action, Total initial, AnyCombine&& combine)
      : elements_(std::move(elements)),
        action_(std::forward<AnyF>(action)),
        combine_(std::forward<AnyCombine>(combine)) {
    first_part_.total.emplace(std::move(initial));
  }
  ParallelLoop(ParallelLoop&&) = default;

  GALPI_ALWAYS_INLINE bool suspend(Caller caller) {
    const std::uint64_t size = elements_.open();
    if constexpr (suspends) {
      return run(*this, caller, checked_count(size));
    } else {
      const std::uint64_t per_child = size / most_children + 1;
      plain_ = {size, per_child};
      return run(*this, caller, checked_count(size == 0 ? 0 : (size - 1) / per_child + 1));
    }
  }

  auto resume() {
    throw_if_failed();
    if constexpr (has_total) {
      if (stolen_.newest.load(std::memory_order_relaxed)) [[unlikely]] {
        add_stolen_parts();
      }
      return std::move(*first_part_.total);
    }
  }

 private:
  friend GroupCall;

  template <int Which>
  struct Unused {};

  struct Part {
    std::optional<Total> total;
    // A suspending call may refer to its element, which the range need not have kept.
    [[no_unique_address]] std::conditional_t<suspends && !std::is_reference_v<Element>,
                                             std::optional<std::remove_cvref_t<Element>>, Unused<0>>
        element;
    [[no_unique_address]] Slot<std::conditional_t<suspends, Value, void>> value;
  };

  struct StolenPart final : ChildGroup, Pooled {
    StolenPart(ParallelLoop& whole, std::uint32_t index) : loop(whole), first(index) {}

    Frame& start_child(Lane& lane, std::uint32_t index) override {
      return loop.start(part, lane, index);
    }
    void end_child(std::uint32_t /*index*/, bool has_value) override { loop.end(part, has_value); }
    void release() noexcept override {
      if constexpr (!has_total) delete this;
    }

    ParallelLoop& loop;
    std::uint32_t first;
    StolenPart* older = nullptr;
    Part part;
  };

  struct StolenParts {
    StolenParts() = default;
    StolenParts(StolenParts&& /*empty*/) noexcept {}
    ~StolenParts() {
      for (StolenPart* part = newest.load(std::memory_order_relaxed); part;) {
        delete std::exchange(part, part->older);
      }
    }

    std::atomic<StolenPart*> newest{nullptr};
  };

  /// A child of plain calls has several elements, if there are more than a group can count.
  struct PlainSizes {
    std::uint64_t all = 0;
    std::uint64_t per_child = 1;
  };

  Frame& start_child(Lane& lane, std::uint32_t index) override {
    return start(first_part_, lane, index);
  }
  void end_child(std::uint32_t /*index*/, bool has_value) override { end(first_part_, has_value); }

  [[nodiscard]] bool is_loop() const noexcept override { return true; }

  ChildGroup& part_from(std::uint32_t first) override {
    auto* const part = new StolenPart(*this, first);
    if constexpr (has_total) part->older = stolen_.newest.exchange(part, std::memory_order_relaxed);
    return *part;
  }

  GALPI_ALWAYS_INLINE Frame& start(Part& part, [[maybe_unused]] Lane& lane, std::uint32_t index) {
    auto task = [&] {
      if constexpr (!suspends) {
        return call_in_batches(part, lane, index);
      } else if constexpr (std::is_reference_v<Element>) {
        return invoke_as_task(std::as_const(action_), elements_[index]);
      } else {
        return invoke_as_task(std::as_const(action_),
                              std::move(part.element.emplace(elements_[index])));
      }
    }();
    return release_frame(task, part.value);
  }

  GALPI_ALWAYS_INLINE void end([[maybe_unused]] Part& part, [[maybe_unused]] bool has_value) {
    if constexpr (suspends && has_total) {
      if (has_value) add(part, part.value.take());
    } else if constexpr (suspends) {
      if (has_value) part.value.clear();
    }
    if constexpr (suspends && !std::is_trivially_destructible_v<Element>) part.element.reset();
  }

  template <class Added>
  void add(Part& part, Added&& added) {
    if (!part.total) {
      part.total.emplace(std::forward<Added>(added));
    } else {
      add_to(*part.total, std::forward<Added>(added));
    }
  }

  template <class Added>
  void add_to(Total& total, Added&& added) {
    // Named, since `combine` may give a reference to one of its arguments.
    Total sum =
        std::invoke(std::as_const(combine_), std::move(total), Total(std::forward<Added>(added)));
    total = std::move(sum);
  }

  Task<> call_in_batches(Part& part, Lane& lane, std::uint32_t index) {
    Lane::Batch batch;
    for (batch.first = index, batch.end = index + 1; !batch.empty(); lane.claim_batch(batch)) {
      call_batch(part, lane, batch);
      co_await ensure_active();
    }
  }

  // Quick calls may be followed by slow ones, so it looks up from time to time.
  void call_batch([[maybe_unused]] Part& part, Lane& lane, Lane::Batch& batch) {
    if constexpr (has_total) {
      std::uint64_t index = batch.first * plain_.per_child;
      if (!part.total) part.total.emplace(std::invoke(std::as_const(action_), elements_[index++]));
      Total total = std::move(*part.total);  // A local can stay in a register.
      call_each(lane, batch, index, [&](std::uint64_t at) {
        add_to(total, std::invoke(std::as_const(action_), elements_[at]));
      });
      *part.total = std::move(total);
    } else {
      call_each(lane, batch, batch.first * plain_.per_child, [&](std::uint64_t at) {
        static_cast<void>(std::invoke(std::as_const(action_), elements_[at]));
      });
    }
  }

  template <class Call>
  void call_each(Lane& lane, Lane::Batch& batch, std::uint64_t index, const Call& call) {
    constexpr std::uint32_t between_looks = 16;
    const PlainSizes sizes = plain_;
    for (std::uint32_t next = batch.first, last = batch.end;;) {
      next = std::min(next + between_looks, last);
      const std::uint64_t end = std::min(next * sizes.per_child, sizes.all);
      for (; index < end; ++index) call(index);
      if (next == last) return;
      if (lane.should_end_batch()) [[unlikely]] {
        batch.first = next;
        return lane.give_back(batch);
      }
    }
  }

  GALPI_NOINLINE void add_stolen_parts() {
    std::vector<StolenPart*> parts;
    for (StolenPart* part = stolen_.newest; part; part = part->older) parts.push_back(part);
    std::ranges::sort(parts, {}, &StolenPart::first);
    for (StolenPart* stolen : parts) add(first_part_, std::move(*stolen->part.total));
  }

  Elements elements_;
  F action_;
  [[no_unique_address]] Combine combine_;
  Part first_part_;
  StolenParts stolen_;
  [[no_unique_address]] std::conditional_t<suspends, Unused<1>, PlainSizes> plain_;
};

}  // namespace galpi::detail

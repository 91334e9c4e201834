#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/body.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/detail/direct_run.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

template <class Range>
concept Indexable = std::ranges::random_access_range<Range> && std::ranges::sized_range<Range>;

/// A range's elements by number, for several threads at once. `Range` is a reference to an lvalue.
template <class Range>
class LoopElements {
 public:
  using Reference = std::ranges::range_reference_t<Range>;

  explicit LoopElements(Range&& range) : range_(std::forward<Range>(range)) {}

  /// Gives their number. The object stays where it is from now on.
  std::uint64_t open() {
    first_.emplace(std::ranges::begin(range_));
    return static_cast<std::uint64_t>(std::ranges::size(range_));
  }

  Reference operator[](std::uint64_t index) const {
    return (*first_)[static_cast<std::ranges::range_difference_t<Range>>(index)];
  }

 private:
  Range range_;
  std::optional<std::ranges::iterator_t<Range>> first_;
};

/// Any other range is read first. An element that it does not keep in place is moved out of it.
template <class Range>
  requires(!Indexable<Range>)
class LoopElements<Range> {
  static constexpr bool refers = std::ranges::forward_range<Range> &&
                                 std::is_lvalue_reference_v<std::ranges::range_reference_t<Range>>;

 public:
  using Reference = std::conditional_t<refers, std::ranges::range_reference_t<Range>,
                                       std::ranges::range_value_t<Range>&&>;

  explicit LoopElements(Range&& range) : range_(std::forward<Range>(range)) {}

  std::uint64_t open() {
    const auto end = std::ranges::end(range_);
    for (auto place = std::ranges::begin(range_); place != end; ++place) {
      if constexpr (refers) {
        read_.push_back({*place});
      } else {
        read_.push_back({std::ranges::iter_move(place)});
      }
    }
    return read_.size();
  }

  Reference operator[](std::uint64_t index) {
    return static_cast<Reference>(read_[static_cast<std::size_t>(index)].element);
  }

 private:
  struct Read {
    std::conditional_t<refers, Reference, std::ranges::range_value_t<Range>> element;
  };

  Range range_;
  std::vector<Read> read_;
};

template <class Range>
using LoopElement = typename LoopElements<Range>::Reference;

/// The total of a loop that has none.
struct NoTotal {};

/// parallel_for and parallel_reduce. Each lane has a part, which adds up a run of the elements.
template <class Range, class F, class Total, class Combine>
class [[nodiscard("nothing happens without co_await")]] ParallelLoop final : public GroupCall {
  using Element = LoopElement<Range>;
  using Value = CallResult<F, Element>;
  static constexpr bool suspends = Suspending<std::invoke_result_t<F&, Element>>;
  static constexpr bool has_total = !std::is_same_v<Total, NoTotal>;

 public:
  template <class AnyF, class AnyCombine>
  ParallelLoop(Range&& range, AnyF&& action, Total initial, AnyCombine&& combine)
      : elements_(std::forward<Range>(range)),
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

  ChildGroup& part_from(std::uint32_t first) override {
    auto* const part = new StolenPart(*this, first);
    part->older = stolen_.newest.exchange(part, std::memory_order_relaxed);
    return *part;
  }

  GALPI_ALWAYS_INLINE Frame& start(Part& part, [[maybe_unused]] Lane& lane, std::uint32_t index) {
    auto task = [&] {
      if constexpr (!suspends) {
        return call_in_batches(part, lane, index);
      } else if constexpr (std::is_reference_v<Element>) {
        return invoke_as_task(action_, elements_[index]);
      } else {
        return invoke_as_task(action_, std::move(part.element.emplace(elements_[index])));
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
    Total sum = std::invoke(combine_, std::move(total), Total(std::forward<Added>(added)));
    total = std::move(sum);
  }

  Task<> call_in_batches(Part& part, Lane& lane, std::uint32_t index) {
    Lane::Pace pace;
    for (ChildRange batch{index, index + 1}; !batch.empty(); batch = lane.claim_batch(pace)) {
      call_each(part, batch.first * plain_.per_child,
                std::min(batch.end * plain_.per_child, plain_.all));
      co_await ensure_active();
    }
  }

  void call_each([[maybe_unused]] Part& part, std::uint64_t index, std::uint64_t end) {
    if constexpr (has_total) {
      if (!part.total) part.total.emplace(std::invoke(action_, elements_[index++]));
      Total total = std::move(*part.total);  // A local can stay in a register.
      for (; index < end; ++index) add_to(total, std::invoke(action_, elements_[index]));
      *part.total = std::move(total);
    } else {
      for (; index < end; ++index) static_cast<void>(std::invoke(action_, elements_[index]));
    }
  }

  GALPI_NOINLINE void add_stolen_parts() {
    std::vector<StolenPart*> parts;
    for (StolenPart* part = stolen_.newest; part; part = part->older) parts.push_back(part);
    std::ranges::sort(parts, {}, &StolenPart::first);
    for (StolenPart* stolen : parts) add(first_part_, std::move(*stolen->part.total));
  }

  LoopElements<Range> elements_;
  F action_;
  [[no_unique_address]] Combine combine_;
  Part first_part_;
  StolenParts stolen_;
  [[no_unique_address]] std::conditional_t<suspends, Unused<1>, PlainSizes> plain_;
};

}  // namespace galpi::detail

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/core/generator.hpp>
#include <galpi/core/task.hpp>
#include <galpi/job/cancellation.hpp>

// The elements of a parallel loop by number, for several threads at once. Each class has open(),
// which gives their number, and after which the object stays where it is.

namespace galpi::detail {

template <class Range>
concept Indexable = std::ranges::random_access_range<Range> && std::ranges::sized_range<Range>;

/// `Range` is a reference if the loop was given an lvalue.
template <class Range>
class IndexedElements {
 public:
  using Reference = std::ranges::range_reference_t<Range>;

  explicit IndexedElements(Range&& range) : range_(std::forward<Range>(range)) {}

  std::uint64_t open() {
    first_.emplace(std::ranges::begin(range_));
    return static_cast<std::uint64_t>(std::ranges::size(range_));
  }

  Reference operator[](std::uint64_t index) const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): open() comes first
    return (*first_)[static_cast<std::ranges::range_difference_t<Range>>(index)];
  }

 private:
  Range range_;
  std::optional<std::ranges::iterator_t<Range>> first_;
};

/// Those of any other range, which must outlive them. It keeps iterators if it can, since some hold
/// their element themselves.
template <class Range>
class ReadElements {
  static constexpr bool keeps_iterators = std::ranges::forward_range<Range>;

 public:
  using Reference = std::conditional_t<keeps_iterators, std::ranges::range_reference_t<Range>,
                                       std::ranges::range_value_t<Range>&&>;

  static Task<ReadElements> read(Range& range) {
    ReadElements elements;
    const auto end = std::ranges::end(range);
    for (auto place = std::ranges::begin(range); place != end; ++place) {
      elements.add(place);
      co_await ensure_active();
    }
    co_return elements;
  }

  [[nodiscard]] std::uint64_t open() const { return read_.size(); }

  Reference operator[](std::uint64_t index) {
    auto& kept = read_[static_cast<std::size_t>(index)].kept;
    if constexpr (keeps_iterators) {
      return *kept;
    } else {
      return std::move(kept);
    }
  }

 private:
  struct Read {
    std::conditional_t<keeps_iterators, std::ranges::iterator_t<Range>,
                       std::ranges::range_value_t<Range>>
        kept;
  };

  void add(std::ranges::iterator_t<Range>& place) {
    if constexpr (keeps_iterators) {
      read_.push_back({place});
    } else if constexpr (gives_elements_away<std::remove_cvref_t<Range>>) {
      read_.push_back({std::ranges::iter_move(place)});
    } else {
      read_.push_back({*place});
    }
  }

  std::vector<Read> read_;
};

template <class Range>
using LoopElements = std::conditional_t<Indexable<Range>, IndexedElements<Range>,
                                        ReadElements<std::remove_reference_t<Range>>>;

template <class Range>
using LoopElement = typename LoopElements<Range>::Reference;

}  // namespace galpi::detail

#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <galpi/job/await_all.hpp>
#include <galpi/job/builder_refusals.hpp>
#include <galpi/job/detail/direct_run.hpp>
#include <galpi/job/detail/group_child.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

namespace detail {

template <class Indexes, class... Bodies>
class WhenAll;

template <std::size_t Index, class B>
struct NumberedChild : GroupChild<B> {
  using GroupChild<B>::GroupChild;
};

template <std::size_t... Index, class... Bodies>
class [[nodiscard(
    "nothing happens without co_await")]] WhenAll<std::index_sequence<Index...>, Bodies...>
    final : public GroupCall, private NumberedChild<Index, Bodies>... {
  using Values = std::tuple<TupleElement<BodyResult<Bodies>>...>;

 public:
  template <class... From>
  explicit WhenAll(std::in_place_t tag, From&&... bodies)
      : NumberedChild<Index, Bodies>(tag, std::forward<From>(bodies))... {
    static_cast<void>(tag);  // There may be no bodies.
  }

  GALPI_ALWAYS_INLINE bool suspend(Caller caller) {
    return run(*this, caller, std::index_sequence<Index...>());
  }

  Values resume() {
    throw_if_failed();
    return Values{NumberedChild<Index, Bodies>::take()...};
  }

  void give_back(Values&& values) noexcept
    requires(GroupChild<Bodies>::is_returnable || ...)
  {
    (NumberedChild<Index, Bodies>::give_back(std::get<Index>(values)), ...);
  }

 private:
  friend GroupCall;

  Frame& start_child([[maybe_unused]] Lane& lane, [[maybe_unused]] std::uint32_t index) override {
    Frame* frame = nullptr;
    static_cast<void>(
        ((is(index, Index) && (frame = &NumberedChild<Index, Bodies>::start(lane), true)) || ...));
    return *frame;  // NOLINT(clang-analyzer-core.uninitialized.UndefReturn): one index matches
  }

  void end_child([[maybe_unused]] std::uint32_t index, [[maybe_unused]] bool has_value) override {
    static_cast<void>(
        ((is(index, Index) && (NumberedChild<Index, Bodies>::end(has_value), true)) || ...));
  }

  void drop_children([[maybe_unused]] ChildRange children) noexcept override {
    ((children.first <= Index && Index < children.end ? child<Index>().drop() : void()), ...);
  }

  template <std::size_t Which>
  auto& child() noexcept {
    return static_cast<NumberedChild<Which, std::tuple_element_t<Which, std::tuple<Bodies...>>>&>(
        *this);
  }

  // The last needs no test.
  static bool is(std::uint32_t index, std::size_t tried) noexcept {
    return tried + 1 == sizeof...(Bodies) || index == tried;
  }
};

template <class B>
class [[nodiscard("nothing happens without co_await")]] WhenAllOfRange final : public GroupCall {
  using Values = AllResults<BodyResult<B>>;

 public:
  template <class Range>
  WhenAllOfRange(std::in_place_t tag, Range&& bodies) {
    if constexpr (std::ranges::sized_range<Range>) {
      children_.reserve(checked_count(static_cast<std::uint64_t>(std::ranges::size(bodies))));
    }
    const auto end = std::ranges::end(bodies);
    for (auto place = std::ranges::begin(bodies); place != end; ++place) {
      if constexpr (is_copyable<B>()) {
        children_.emplace_back(tag, *place);
      } else {
        children_.emplace_back(tag, std::ranges::iter_move(place));
      }
    }
  }

  bool suspend(Caller caller) { return run(*this, caller, checked_count(children_.size())); }

  Values resume() {
    throw_if_failed();
    if constexpr (!std::is_void_v<Values>) {
      Values values;
      values.reserve(children_.size());
      for (GroupChild<B>& child : children_) values.push_back(child.take());
      return values;
    }
  }

  void give_back(std::conditional_t<std::is_void_v<Values>, int, Values>&& values) noexcept
    requires GroupChild<B>::is_returnable
  {
    for (std::size_t index = 0; index < values.size(); ++index) {
      BodyResult<B> value = std::move(values[index]);
      children_[index].give_back(value);
    }
  }

 private:
  friend GroupCall;

  Frame& start_child(Lane& lane, std::uint32_t index) override {
    return children_[index].start(lane);
  }
  void end_child(std::uint32_t index, bool has_value) override { children_[index].end(has_value); }
  void drop_children(ChildRange children) noexcept override {
    for (; !children.empty(); ++children.first) children_[children.first].drop();
  }

  std::vector<GroupChild<B>> children_;
};

}  // namespace detail

/// Runs the bodies as concurrent children, and gives a tuple of their values. std::monostate stands
/// for void. It behaves as a coroutine_scope with an async() for each and an await_all(), but a
/// child costs about as much as a call, until it waits or another thread takes it. On a dispatcher
/// with several threads, the children start in any order.
///
/// The result is an Operation, which also converts to a Task. It is returnable if a body is.
///
/// Cancellation: reaches every child, and the caller waits for them. One that has not begun never
///   does. A value that the caller does not get is given back or destroyed.
/// Lifetime: it owns the bodies. All have ended on return, so they may use the caller's locals.
/// Throws: the first error, once the other children have been cancelled and have ended, with later
///   ones in suppressed_errors(); Abandoned if a child cancels itself.
template <Body... Bodies>
[[nodiscard]] auto when_all(Bodies&&... bodies) {
  detail::check_awaited_bodies<Bodies...>();
  return detail::WhenAll<std::index_sequence_for<Bodies...>, std::decay_t<Bodies>...>(
      std::in_place, std::forward<Bodies>(bodies)...);
}

/// The same for a range of bodies. It gives a vector of their values in the range's order, or
/// nothing if they are void. The call reads the whole range. It copies the bodies, or moves them
/// out if they cannot be copied, as tasks cannot.
template <std::ranges::input_range Range>
  requires(!Body<Range> && Body<std::ranges::range_value_t<Range>>)
[[nodiscard]] auto when_all(Range&& bodies) {
  return detail::WhenAllOfRange<std::ranges::range_value_t<Range>>(std::in_place, bodies);
}

using detail::refusals::when_all;

}  // namespace galpi

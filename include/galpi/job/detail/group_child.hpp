#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <galpi/job/await_all.hpp>
#include <galpi/job/detail/lane.hpp>
#include <galpi/job/returnable.hpp>
#include <galpi/job/scopes.hpp>

namespace galpi::detail {

/// One body of a when_all, and its value. It may be moved until it starts.
template <class B>
class GroupChild {
  using T = BodyResult<B>;
  // A lane is used again, so a body that takes a Scope gets one of its own.
  using Own = std::conditional_t<ScopedBody<B>, ScopeCall<B>, B>;

  template <class Plain>
  struct Held : std::type_identity<Plain> {};
  template <ReturnableBody Returnable>
  struct Held<Returnable> : std::type_identity<KeptBody<Returnable>> {};

 public:
  static constexpr bool is_returnable = ReturnableBody<Own>;

  template <class From>
  GroupChild(std::in_place_t /*tag*/, From&& body) : body_(hold(std::forward<From>(body))) {}
  GroupChild(GroupChild&&) = default;
  ~GroupChild() {
    if constexpr (must_drop_value) {
      if (!has_value_) return;
      give_back(value_.get());
      value_.clear();
    }
  }

  Frame& start(Lane& lane) {
    if constexpr (is_task<Own>) {
      return release_frame(body_, value_);
    } else {
      Task<T> task = make_task(lane);
      return release_frame(task, value_);
    }
  }

  void end([[maybe_unused]] bool has_value) noexcept {
    if constexpr (must_drop_value) has_value_ = has_value;
    if constexpr (ends_with_child) body_.reset();
  }

  /// In place of start().
  void drop() noexcept {
    if constexpr (is_task<Own>) {
      body_ = {};
    } else if constexpr (is_optional) {
      body_.reset();
    }
  }

  /// Only once all have succeeded.
  TupleElement<T> take() {
    if constexpr (must_drop_value) has_value_ = false;
    if constexpr (std::is_void_v<T>) {
      return {};
    } else {
      return value_.take();
    }
  }

  void give_back([[maybe_unused]] TupleElement<T>& value) noexcept {
    if constexpr (is_returnable) held().give_back(std::move(value));
  }

 private:
  struct Unused {};

  static constexpr bool must_drop_value = !Slot<T>::is_trivial || is_returnable;
  // A sibling may be waiting for what a callable holds, such as a permit.
  static constexpr bool is_optional = !is_task<Own> && !std::is_trivially_destructible_v<Own>;
  static constexpr bool ends_with_child = is_optional && !Suspending<Own> && !is_returnable;

  using Kept = typename Held<Own>::type;
  using Stored = std::conditional_t<is_optional, std::optional<Kept>, Kept>;

  template <class From>
  static Stored hold(From&& body) {
    if constexpr (ScopedBody<B> && !std::is_same_v<std::decay_t<From>, Own>) {
      return hold(Own(ScopeKind::plain, {}, std::forward<From>(body)));
    } else if constexpr (is_returnable && is_optional) {
      return Stored(std::in_place, std::in_place, std::forward<From>(body));
    } else if constexpr (is_returnable || is_optional) {
      return Stored(std::in_place, std::forward<From>(body));
    } else {
      return std::forward<From>(body);
    }
  }

  Kept& held() noexcept {
    if constexpr (is_optional) {
      return *body_;  // NOLINT(bugprone-unchecked-optional-access): it is there until it ends
    } else {
      return body_;
    }
  }

  Task<T> make_task([[maybe_unused]] Lane& lane) {
    if constexpr (is_returnable) {
      Scope unused(lane);
      return held().start(unused);
    } else {
      return body_task(held());
    }
  }

  Stored body_;
  Slot<T> value_;
  [[no_unique_address]] std::conditional_t<must_drop_value, bool, Unused> has_value_{};
};

}  // namespace galpi::detail

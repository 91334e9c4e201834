#pragma once

// std::stop_token, stop_source and stop_callback, for a standard library that has none. They keep
// the standard's contracts. Only std::nostopstate has no counterpart.

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

#include <galpi/platform/compiler.hpp>

// A function's symbol leaves out its return type, but not that type's tag. So a program that has
// std::stop_token fails to link with a galpi that was built without it, and the reverse.
#ifdef __GNUC__
#define GALPI_FALLBACK_ABI [[gnu::abi_tag("fallback")]]
#else
#define GALPI_FALLBACK_ABI
#endif

// NOLINTBEGIN(readability-identifier-naming): the standard's names
namespace galpi::detail::fallback {

class StopState;

class GALPI_API GALPI_FALLBACK_ABI stop_token {
 public:
  stop_token() noexcept = default;

  [[nodiscard]] bool stop_requested() const noexcept;
  [[nodiscard]] bool stop_possible() const noexcept;

  void swap(stop_token& other) noexcept { state_.swap(other.state_); }
  bool operator==(const stop_token&) const noexcept = default;

 private:
  friend class stop_source;
  friend class StopListener;

  explicit stop_token(std::shared_ptr<StopState> state) noexcept : state_(std::move(state)) {}

  std::shared_ptr<StopState> state_;
};

class GALPI_API stop_source {
 public:
  stop_source();
  stop_source(const stop_source& other) noexcept;
  stop_source(stop_source&&) noexcept = default;
  stop_source& operator=(stop_source other) noexcept {
    swap(other);
    return *this;
  }
  ~stop_source();

  /// The first request calls the callbacks, on this thread, and returns true.
  bool request_stop() noexcept;

  [[nodiscard]] stop_token get_token() const noexcept { return stop_token(state_); }
  [[nodiscard]] bool stop_requested() const noexcept;
  [[nodiscard]] bool stop_possible() const noexcept { return state_ != nullptr; }

  void swap(stop_source& other) noexcept { state_.swap(other.state_); }
  bool operator==(const stop_source&) const noexcept = default;

 private:
  std::shared_ptr<StopState> state_;
};

/// The part of a stop_callback that does not depend on its type.
class GALPI_API StopListener {
 public:
  StopListener(const StopListener&) = delete;
  StopListener& operator=(const StopListener&) = delete;

 protected:
  using Call = void (*)(StopListener&) noexcept;

  explicit StopListener(Call call) noexcept : call_(call) {}
  ~StopListener() = default;

  /// Makes the call at once if a stop has been requested.
  void attach(stop_token token) noexcept;

  /// Waits if another thread is making the call.
  void detach() noexcept;

 private:
  friend StopState;

  Call call_;
  std::shared_ptr<StopState> state_;  // Null unless it has been in the state's list.
  // The state's mutex guards these.
  StopListener* next_ = nullptr;
  StopListener** link_ = nullptr;  // What points to this in the list. Null once it has left.
};

template <std::invocable Callback>
class [[nodiscard]] stop_callback : private StopListener {
 public:
  using callback_type = Callback;

  template <class Initializer>
    requires std::constructible_from<Callback, Initializer>
  explicit stop_callback(stop_token token, Initializer&& callback) noexcept(
      std::is_nothrow_constructible_v<Callback, Initializer>)
      : StopListener(call), callback_(std::forward<Initializer>(callback)) {
    attach(std::move(token));
  }
  ~stop_callback() { detach(); }

 private:
  static void call(StopListener& self) noexcept {
    std::forward<Callback>(static_cast<stop_callback&>(self).callback_)();
  }

  Callback callback_;
};

template <class Callback>
stop_callback(stop_token, Callback) -> stop_callback<Callback>;

}  // namespace galpi::detail::fallback
// NOLINTEND(readability-identifier-naming)

#undef GALPI_FALLBACK_ABI

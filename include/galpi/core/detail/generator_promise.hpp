#pragma once

#include <algorithm>
#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <source_location>
#include <type_traits>
#include <utility>

#include <galpi/core/detail/generator_body.hpp>
#include <galpi/core/task.hpp>
#include <galpi/core/unhandled.hpp>

namespace galpi {
template <class T>
class AsyncGenerator;
}

namespace galpi::detail {

/// An element, and its place in the sequence.
template <class T>
struct Pulled {
  std::optional<T> element;
  std::uint64_t number = 0;
};

/// A GeneratorBody, and the elements that have come back to it.
template <class T>
class GeneratorState final : public GeneratorBody {
 public:
  using GeneratorBody::GeneratorBody;
  ~GeneratorState() { destroy_frame(); }

  /// Returns true if the body must run to fill `into`.
  [[nodiscard]] bool take_or_begin(Pulled<T>& into) {
    std::list<Pulled<T>> oldest;
    std::unique_lock lock(lock_);
    if (returned_.empty()) {
      if (!begin_pull()) return false;
      into.number = ++pulls_;
      destination_ = &into.element;
      return true;
    }
    oldest.splice(oldest.end(), returned_, returned_.begin());
    lock.unlock();
    Pulled<T>& taken = oldest.front();
    into.number = taken.number;
    if (taken.element) into.element.emplace(std::move(*taken.element));
    return false;
  }

  void take_back(Pulled<T> pulled) {
    std::list<Pulled<T>> one;
    const std::uint64_t number = one.emplace_back(std::move(pulled)).number;
    const std::lock_guard lock(lock_);
    const auto is_later = [&](const Pulled<T>& other) { return other.number > number; };
    returned_.splice(std::ranges::find_if(returned_, is_later), one);
  }

  [[nodiscard]] std::optional<T>& destination() const noexcept { return *destination_; }

 private:
  std::optional<T>* destination_ = nullptr;
  std::uint64_t pulls_ = 0;
  std::list<Pulled<T>> returned_;
};

/// What a pull and a generator of any type have in common.
class GeneratorShare {
 protected:
  GeneratorShare() = default;
  explicit GeneratorShare(std::shared_ptr<GeneratorBody> body) noexcept : body_(std::move(body)) {}

  std::shared_ptr<GeneratorBody> body_;

 private:
  template <class>
  friend class GeneratorPromise;
};

/// The operation of AsyncGenerator::next().
template <class T>
class [[nodiscard("nothing happens without co_await")]] Pull : public GeneratorShare {
 public:
  explicit Pull(std::shared_ptr<GeneratorBody> body) noexcept : GeneratorShare(std::move(body)) {}
  Pull(Pull&& other) noexcept : GeneratorShare(std::move(other.body_)) {}

  bool suspend(Caller caller) {
    if (!body_) throw_empty_generator();
    if (caller.check()) return true;
    if (!state_of(*body_).take_or_begin(pulled_)) return caller.carry_on();
    coroutine_ = &frame_of(caller).coroutine();
    return body_->run(caller);
  }

  // A builder may keep this object, which must not keep a dropped generator's frame.
  std::optional<T> resume() {
    const std::shared_ptr<GeneratorBody> body = std::move(body_);
    source_ = body;
    if (coroutine_ && coroutine_->has_error()) coroutine_->rethrow();
    if (coroutine_ && pulled_.element) body->end_pull();
    return std::move(pulled_.element);
  }

  void give_back(std::optional<T>&& element) noexcept {
    const std::shared_ptr<GeneratorBody> body = source_.lock();
    if (!body || !element) return;
    call_and_report([&] { state_of(*body).take_back({std::move(element), pulled_.number}); });
  }

 private:
  static GeneratorState<T>& state_of(GeneratorBody& body) noexcept {
    return static_cast<GeneratorState<T>&>(body);
  }

  Pulled<T> pulled_;
  Coroutine* coroutine_ = nullptr;  // Set if the body runs.
  std::weak_ptr<GeneratorBody> source_;
};

template <class T>
class GeneratorPromise : public PromiseBase {
 public:
  static void* operator new(std::size_t size) { return GeneratorBody::allocate_frame(size); }
  static void operator delete(void* frame, std::size_t size) noexcept {
    GeneratorBody::free_frame(frame, size);
  }

  template <class... Parameters>
  explicit GeneratorPromise(Parameters&... parameters)
      : unowned_(std::make_shared<GeneratorState<T>>(*this)), state_(unowned_.get()) {
    (note_if_nested(parameters), ...);
  }
  GeneratorPromise(const GeneratorPromise&) = delete;
  ~GeneratorPromise() { state_->on_frame_end(has_finished_); }

  AsyncGenerator<T> get_return_object() noexcept { return AsyncGenerator<T>(std::move(unowned_)); }

  template <class Awaitable>
  auto await_transform(Awaitable&& awaitable,
                       std::source_location location = std::source_location::current()) {
    note_if_nested(awaitable);
    return PromiseBase::await_transform(std::forward<Awaitable>(awaitable), location);
  }

  template <class Value = T>
    requires std::is_convertible_v<Value, T>
  std::suspend_always yield_value(Value&& value) {
    state_->destination().emplace(std::forward<Value>(value));
    coroutine().leave(*this);
    return {};
  }

  void return_void() noexcept { has_finished_ = true; }
  void unhandled_exception() noexcept {
    coroutine().capture_exception();
    has_finished_ = coroutine().has_error();
  }

 private:
  template <class Any>
  void note_if_nested(Any& object) noexcept {
    if constexpr (std::is_convertible_v<Any*, const GeneratorShare*>) {
      state_->note_if_nested(static_cast<const GeneratorShare&>(object).body_);
    }
  }

  std::shared_ptr<GeneratorState<T>> unowned_;  // Until get_return_object().
  GeneratorState<T>* state_;
  bool has_finished_ = false;
};

}  // namespace galpi::detail

#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <galpi/core/detail/context_data.hpp>
#include <galpi/core/dispatcher.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi {

class Job;

/// The base of an element of a Context. An element's type is its key.
///
/// An element may have a member `Guard on_resume() const`. It is then called whenever a coroutine
/// with that element takes a thread, and its result is destroyed when the coroutine leaves it.
/// Running another coroutine inline counts as leaving, unless the guard has members `hide()` and
/// `show()`, which are then called around that instead. None of these may throw.
struct ContextElement {};

/// What a coroutine carries and its children inherit: a dispatcher, and one element of each type.
///
/// Threading: it is immutable, so it may be read and copied from any thread.
class GALPI_API Context {
 public:
  Context() = default;
  Context(Dispatcher dispatcher);

  template <std::derived_from<ContextElement> Element>
  Context(Element element)
      : Context(detail::ContextEntry::of(std::make_shared<const Element>(std::move(element)))) {}

  template <std::derived_from<Job> AnyJob>
  Context(const AnyJob& /*job*/) {
    static_assert(!std::derived_from<AnyJob, Job>,
                  "galpi: a Job cannot be put in a context, since that would cut the job tree. "
                  "Launch in the scope that should own the work, or use non_cancellable().");
  }

  /// The element of that type, or null. It lives as long as this context.
  template <std::derived_from<ContextElement> Element>
  [[nodiscard]] const Element* get() const noexcept {
    return static_cast<const Element*>(find(detail::TypeKey::of<Element>()));
  }

  /// This context without its element of that type.
  template <std::derived_from<ContextElement> Element>
  [[nodiscard]] Context without() const {
    return without(detail::TypeKey::of<Element>());
  }

  [[nodiscard]] std::optional<Dispatcher> dispatcher() const;
  /// The dispatcher's executor, or null. Unlike dispatcher(), it copies no handle.
  [[nodiscard]] Executor* executor() const noexcept { return data_ ? data_->executor : nullptr; }
  [[nodiscard]] bool empty() const noexcept { return !data_; }

  /// True if both have the same dispatcher and the very same elements, as copies of one context do.
  [[nodiscard]] bool operator==(const Context& other) const noexcept;

  friend Context operator+(const Context& left, const Context& right);

 private:
  friend detail::Coroutine;

  explicit Context(detail::ContextEntry entry);
  explicit Context(detail::Ref<detail::ContextData> data) noexcept : data_(std::move(data)) {}

  [[nodiscard]] const void* find(detail::TypeKey key) const noexcept;
  [[nodiscard]] Context without(detail::TypeKey key) const;

  detail::Ref<detail::ContextData> data_;
};

/// The elements of both. Where both have one of a type, `right` wins.
[[nodiscard]] GALPI_API Context operator+(const Context& left, const Context& right);

/// Names a coroutine in error reports and dumps.
class CoroutineName : public ContextElement {
 public:
  explicit CoroutineName(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

 private:
  std::string name_;
};

/// Gives a thread-local variable a value while the coroutine runs, on whichever thread, and puts
/// the old one back whenever it suspends or another coroutine runs inside it. `Variable` is a
/// function that returns a reference to the variable. What the coroutine itself assigns to it lasts
/// until its next suspension.
template <auto Variable>
class ThreadLocalValue : public ContextElement {
  using Value = std::remove_reference_t<decltype(Variable())>;

  class Assignment {
   public:
    explicit Assignment(const Value& value) : previous_(std::exchange(Variable(), value)) {}
    Assignment(const Assignment&) = delete;
    ~Assignment() { Variable() = std::move(previous_); }

    void hide() { std::swap(Variable(), previous_); }
    void show() { hide(); }

   private:
    Value previous_;
  };

 public:
  explicit ThreadLocalValue(Value value) : value_(std::move(value)) {}

  [[nodiscard]] Assignment on_resume() const { return Assignment(value_); }

 private:
  Value value_;
};

}  // namespace galpi

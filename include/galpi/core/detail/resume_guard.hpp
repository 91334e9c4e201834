#pragma once

#include <memory>
#include <new>
#include <type_traits>
#include <utility>

#include <galpi/core/detail/activation.hpp>

namespace galpi::detail {

/// What a context element's on_resume() has given, while its coroutine has the thread.
class ResumeGuard {
 public:
  ResumeGuard(const ResumeGuard&) = delete;
  ResumeGuard& operator=(const ResumeGuard&) = delete;

  /// Undoes this guard and those around it, for another coroutine that is about to run here.
  void hide_all() noexcept {
    Activation::innermost_guard() = nullptr;
    for (ResumeGuard* guard = this; guard; guard = guard->outer_) guard->hide();
  }
  void show_all() noexcept {
    if (outer_) outer_->show_all();
    show();
    Activation::innermost_guard() = this;
  }

 protected:
  ResumeGuard() = default;
  ~ResumeGuard() = default;

  void enter() noexcept { outer_ = std::exchange(Activation::innermost_guard(), this); }
  void leave() const noexcept { Activation::innermost_guard() = outer_; }

 private:
  virtual void hide() noexcept = 0;
  virtual void show() noexcept = 0;

  ResumeGuard* outer_ = nullptr;
};

template <class Element>
class ResumeGuardOf final : public ResumeGuard {
  using Guard = std::remove_cvref_t<decltype(std::declval<const Element&>().on_resume())>;
  static constexpr bool can_hide = requires(Guard& guard) {
    guard.hide();
    guard.show();
  };

 public:
  explicit ResumeGuardOf(const Element& element) : element_(element), guard_(element.on_resume()) {
    enter();
  }
  ~ResumeGuardOf() {
    leave();
    guard_.~Guard();
  }

 private:
  void hide() noexcept override {
    if constexpr (can_hide) {
      guard_.hide();
    } else {
      guard_.~Guard();
    }
  }
  void show() noexcept override {
    if constexpr (can_hide) {
      guard_.show();
    } else {
      ::new (static_cast<void*>(std::addressof(guard_))) Guard(element_.on_resume());
    }
  }

  const Element& element_;
  union {
    Guard guard_;
  };
};

}  // namespace galpi::detail

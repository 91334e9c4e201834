#pragma once

#include <optional>
#include <type_traits>
#include <utility>

#include <galpi/job/body.hpp>
#include <galpi/job/detail/value_job.hpp>
#include <galpi/job/returnable.hpp>

namespace galpi::detail {

/// Gives the job class `Base` a body, which it owns until just before it completes.
template <class Base, class B>
class WithBody final : public Base {
 public:
  template <class From>
  WithBody(JobTraits traits, From&& body)
      : Base(traits), scope_(*this), body_(std::forward<From>(body)) {
    if constexpr (is_task<B>) {
      this->holds_task = true;
    } else if constexpr (!std::is_trivially_destructible_v<B>) {
      this->has_cleanup = true;
    }
  }
  ~WithBody() override {}  // NOLINT(modernize-use-equals-default): the default would be deleted

 private:
  struct NoScope {
    explicit NoScope(JobNode& /*job*/) noexcept {}
  };

  Frame& make_body() override {
    auto task = [this] {
      if constexpr (ScopedBody<B>) {
        return body_task(body_, scope_);
      } else {
        return body_task(body_);
      }
    }();
    return release_frame(task, this->slot());
  }

  void clean_up() noexcept override {
    Base::clean_up();
    body_.~B();
  }

  [[no_unique_address]] std::conditional_t<ScopedBody<B>, Scope, NoScope> scope_;
  union {
    B body_;
  };
};

/// A returnable body is kept for as long as its value may come back.
template <class Base, ReturnableBody B>
class WithBody<Base, B> final : public Base {
  // Dependent, since Scope is not yet complete.
  using OwnScope = std::conditional_t<ReturnableBody<B>, Scope, B>;

 public:
  template <class From>
  WithBody(JobTraits traits, From&& body)
      : Base(traits), scope_(*this), body_(std::in_place, std::in_place, std::forward<From>(body)) {
    this->make_returnable();
  }

 private:
  Frame& make_body() override {
    Task<BodyResult<B>> task = body_->start(scope_);
    return release_frame(task, this->slot());
  }

  void give_back(typename Base::Object&& value) noexcept override {
    body_->give_back(std::move(value));
  }
  void release_body() noexcept override { body_.reset(); }

  OwnScope scope_;
  std::optional<KeptBody<B>> body_;
};

}  // namespace galpi::detail

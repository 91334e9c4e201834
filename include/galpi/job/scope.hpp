#pragma once

#include <memory>
#include <source_location>
#include <string_view>
#include <type_traits>
#include <utility>

#include <galpi/job/body.hpp>
#include <galpi/job/builder_refusals.hpp>
#include <galpi/job/coroutine_start.hpp>
#include <galpi/job/deferred.hpp>
#include <galpi/job/detail/bound_call.hpp>
#include <galpi/job/detail/with_body.hpp>

namespace galpi {

/// Where coroutines are launched: a job, which waits for them, and the context that they inherit.
///
/// Threading: every member is callable from any thread.
/// Lifetime: the Scope that a body is given lasts until that job has completed. A child may use
///   the locals of the function that launched it, if that keeps its handle and joins it: a
///   cancellation, or a sibling's error, waits for such a child before it destroys them. What a
///   child needs after that function has returned or thrown belongs in make().
class Scope : public detail::ScopeRefusals {
  using Where = std::source_location;
  using None = detail::NoArgument;

 public:
  explicit Scope(detail::JobNode& node) noexcept : node_(&node) {}
  template <class = void>
  Scope() GALPI_REFUSED(
      "galpi: for a scope that you own, declare a CoroutineScope. A Scope& comes from "
      "run_blocking or coroutine_scope, as the parameter of their body.");
  Scope& operator=(const Scope&) = delete;

  /// Starts `body` as a child, with `context` added to this scope's. Its value is discarded. Its
  /// error fails this scope; under a supervisor or a CoroutineScope, it goes to the nearest
  /// CoroutineExceptionHandler. In a cancelled scope, the child is cancelled from birth.
  template <Body B>
  Job launch(const Context& context, CoroutineStart start, B&& body,
             Where where = Where::current()) {
    detail::refuse_discarded_work<BodyResult<B>>();
    return Job(start_child({}, context, start, std::forward<B>(body), where));
  }
  template <Body B>
  Job launch(const Context& context, B&& body, Where where = Where::current()) {
    return launch(context, CoroutineStart::dispatched, std::forward<B>(body), where);
  }
  template <Body B>
  Job launch(CoroutineStart start, B&& body, Where where = Where::current()) {
    return launch({}, start, std::forward<B>(body), where);
  }
  template <Body B>
  Job launch(B&& body, Where where = Where::current()) {
    return launch({}, CoroutineStart::dispatched, std::forward<B>(body), where);
  }

  /// launch() of `function(a, ...)`, with one to four arguments. A member function takes its object
  /// first.
  ///
  /// Lifetime: the job owns a copy of each argument, as a std::thread does, and passes that as an
  ///   rvalue. So a `const T&` parameter is safe, and a `T&` needs std::ref. A `char*` for a
  ///   std::string or a path is converted here, unless `function` is generic or overloaded.
  template <class F, class A, class B = None, class C = None, class D = None>
    requires detail::TakesArguments<F, A, B, C, D>
  Job launch(const Context& context, F&& function, A&& a, B&& b = {}, C&& c = {}, D&& d = {},
             Where where = Where::current()) {
    return launch(context,
                  detail::bind_call(std::forward<F>(function), std::forward<A>(a),
                                    std::forward<B>(b), std::forward<C>(c), std::forward<D>(d)),
                  where);
  }
  template <class F, class A, class B = None, class C = None, class D = None>
    requires detail::TakesArguments<F, A, B, C, D>
  Job launch(F&& function, A&& a, B&& b = {}, C&& c = {}, D&& d = {},
             Where where = Where::current()) {
    return launch(detail::bind_call(std::forward<F>(function), std::forward<A>(a),
                                    std::forward<B>(b), std::forward<C>(c), std::forward<D>(d)),
                  where);
  }

  /// As launch(), but the value or the error is kept for await(), and no handler is called.
  template <Body B>
  [[nodiscard]] Deferred<BodyResult<B>> async(const Context& context, CoroutineStart start,
                                              B&& body, Where where = Where::current()) {
    return Deferred<BodyResult<B>>(
        start_child({.is_deferred = true}, context, start, std::forward<B>(body), where));
  }
  template <Body B>
  [[nodiscard]] auto async(const Context& context, B&& body, Where where = Where::current()) {
    return async(context, CoroutineStart::dispatched, std::forward<B>(body), where);
  }
  template <Body B>
  [[nodiscard]] auto async(CoroutineStart start, B&& body, Where where = Where::current()) {
    return async({}, start, std::forward<B>(body), where);
  }
  template <Body B>
  [[nodiscard]] auto async(B&& body, Where where = Where::current()) {
    return async({}, CoroutineStart::dispatched, std::forward<B>(body), where);
  }
  template <class F, class A, class B = None, class C = None, class D = None>
    requires detail::TakesArguments<F, A, B, C, D>
  [[nodiscard]] auto async(const Context& context, F&& function, A&& a, B&& b = {}, C&& c = {},
                           D&& d = {}, Where where = Where::current()) {
    return async(context,
                 detail::bind_call(std::forward<F>(function), std::forward<A>(a),
                                   std::forward<B>(b), std::forward<C>(c), std::forward<D>(d)),
                 where);
  }
  template <class F, class A, class B = None, class C = None, class D = None>
    requires detail::TakesArguments<F, A, B, C, D>
  [[nodiscard]] auto async(F&& function, A&& a, B&& b = {}, C&& c = {}, D&& d = {},
                           Where where = Where::current()) {
    return async(detail::bind_call(std::forward<F>(function), std::forward<A>(a),
                                   std::forward<B>(b), std::forward<C>(c), std::forward<D>(d)),
                 where);
  }

  using detail::ScopeRefusals::async;
  using detail::ScopeRefusals::launch;

  /// Makes a T that lives until this job's children have ended, or as long as a CoroutineScope
  /// does: for state that children share. The newest is destroyed first.
  ///
  /// Throws: what the constructor throws; Misuse if the job has completed.
  template <class T, class... Args>
  [[nodiscard]] T& make(Args&&... args) {
    auto made = std::make_unique<detail::ScopeObjectOf<T>>(std::forward<Args>(args)...);
    T& object = made->object;
    node_->own(std::move(made));
    return object;
  }

  /// Says when the caller means to time this scope out, for Job::deadline(). It starts no timer.
  ///
  /// Throws: Misuse unless this is the scope of a coroutine_scope or one of its relatives.
  void note_deadline(Instant deadline) const { node_->note_deadline(deadline); }

  [[nodiscard]] Job job() const noexcept { return Job(detail::Ref<detail::JobNode>::share(node_)); }
  [[nodiscard]] const Context& context() const noexcept { return node_->context(); }

  // As on job().
  [[nodiscard]] bool is_active() const noexcept { return node_->is_active(); }
  void ensure_active() const {
    if (node_->is_cancelling()) throw Cancelled();
  }
  bool cancel() const noexcept { return node_->cancel(); }
  bool cancel(std::string_view reason) const noexcept { return node_->cancel(reason); }

 protected:
  /// For a class that adds to a Scope. Nothing else copies one, since it does not own its job.
  Scope(const Scope&) = default;

 private:
  template <class B>
  detail::JobRef start_child(detail::JobTraits traits, const Context& extra, CoroutineStart start,
                             B&& body, Where where);

  detail::JobNode* node_;
};

template <class B>
detail::JobRef Scope::start_child(detail::JobTraits traits, const Context& extra,
                                  CoroutineStart start, B&& body, Where where) {
  detail::require_ownable<B>();
  using Child = detail::WithBody<detail::ValueJob<BodyResult<B>>, std::decay_t<B>>;
  Context context = detail::JobNode::context_within(*node_, extra);
  auto* const child = new Child(traits, std::forward<B>(body));
  child->launch(*node_, std::move(context), start, where);
  return detail::JobRef::of_launch(*child);
}

}  // namespace galpi

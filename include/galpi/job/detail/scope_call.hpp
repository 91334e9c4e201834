#pragma once

#include <atomic>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <galpi/job/scope.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

enum class ScopeKind : std::uint8_t { plain, supervisor, non_cancellable, with_context };

struct ScopeExit {
  bool as_body_ends;
  bool is_elsewhere;
  bool was_rejected;
};

/// Returns the caller if it is to run on at once, and otherwise dispatches it.
GALPI_API Coroutine* resume_caller_of_scope(JobNode& scope, Coroutine& caller,
                                            ScopeExit exit) noexcept;

[[noreturn]] GALPI_API void throw_scope_awaited_twice();

/// A job that runs in place of the coroutine that awaits it, and resumes that with its outcome.
template <class T>
class ScopeJob : public ValueJob<T> {
 public:
  using ValueJob<T>::ValueJob;

  void enter(Frame& frame, Context&& context, bool gives_way) noexcept {
    enter_under(frame.coroutine(), frame, std::move(context), gives_way);
  }

  /// `parent` is the coroutine of `frame`, or one that awaits that as a scope.
  void enter_under(Coroutine& parent, Frame& frame, Context&& context, bool gives_way) noexcept {
    caller_ = &frame.coroutine();
    this->mark_started();
    this->attach(parent, std::move(context), frame.location());
    const bool hops = is_elsewhere();
    this->set_step(hops ? Step::start_checked : Step::start);
    caller_->wait_for_scope(*this, hops || gives_way ? Step::dispatch_scope : Step::enter_scope);
  }

 private:
  [[nodiscard]] bool is_elsewhere() const noexcept {
    return &this->executor() != &caller_->executor();
  }

  [[nodiscard]] const Coroutine* scope_caller() const noexcept final { return caller_; }

  [[nodiscard]] Instant deadline() const noexcept final {
    return deadline_.load(std::memory_order_relaxed);
  }
  void note_deadline(Instant time) noexcept final {
    deadline_.store(time, std::memory_order_relaxed);
  }

  Coroutine* return_to_caller(bool as_body_ends) noexcept final {
    return resume_caller_of_scope(*this, *caller_,
                                  {.as_body_ends = as_body_ends,
                                   .is_elsewhere = is_elsewhere(),
                                   .was_rejected = this->was_rejected()});
  }

  Coroutine* caller_ = nullptr;
  std::atomic<Instant> deadline_{Instant::max()};
};

/// The operation behind coroutine_scope and its relatives.
template <class B>
class [[nodiscard("nothing happens without co_await")]] ScopeCall {
  using T = BodyResult<B>;
  static constexpr bool counts_readers = !Slot<T>::is_trivial || ReturnableBody<B>;

 public:
  template <class From>
  ScopeCall(ScopeKind kind, Context extra, From&& body)
      : body_(std::forward<From>(body)), extra_(std::move(extra)), kind_(kind) {}
  ScopeCall(ScopeCall&& other) noexcept(std::is_nothrow_move_constructible_v<B>)
      : ScopeCall(other.kind_, std::move(other.extra_), std::move(other.body_)) {}
  ~ScopeCall() {
    if (!job_) return;
    if constexpr (counts_readers) job_->drop_reader();
    job_->release();
  }

  bool suspend(Caller caller) {
    if (job_) throw_scope_awaited_twice();
    if (kind_ == ScopeKind::with_context && caller.is_cancelled()) return caller.unwind();
    const bool gives_way = caller.spend_budget();
    Frame& frame = frame_of(caller);
    Context context = JobNode::context_within(frame.coroutine(), extra_);
    const JobTraits traits{.is_scope = true,
                           .is_supervisor = kind_ == ScopeKind::supervisor,
                           .is_shielded = kind_ == ScopeKind::non_cancellable};
    job_ = new WithBody<ScopeJob<T>, B>(traits, std::move(body_));
    job_->enter(frame, std::move(context), gives_way);
    return true;
  }

  T resume() {
    if constexpr (counts_readers) {
      return job_->take_value();
    } else {
      if (!job_->ends_with_value()) throw_failure_of(*job_);
      return job_->slot().take();
    }
  }

  /// Once it has been awaited: whether the scope had a result, though the caller may have unwound.
  [[nodiscard]] bool has_succeeded() const noexcept { return job_ && job_->ends_with_value(); }

  void give_back(typename ValueJob<T>::Object&& value) noexcept
    requires ReturnableBody<B>
  {
    job_->give_back(std::move(value));
  }

 private:
  B body_;
  Context extra_;
  ScopeJob<T>* job_ = nullptr;
  ScopeKind kind_;
};

}  // namespace galpi::detail

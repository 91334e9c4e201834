#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>
#include <source_location>
#include <span>
#include <string_view>
#include <vector>

#include <galpi/core/blocked_thread.hpp>
#include <galpi/core/detail/coroutine.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/core/result.hpp>
#include <galpi/job/coroutine_start.hpp>
#include <galpi/job/detail/launch_handles.hpp>
#include <galpi/job/detail/scope_object.hpp>
#include <galpi/job/job_listener.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/ref.hpp>

namespace galpi::detail {

class CancelReason;
class JobWatch;
class Loans;
struct JobExtras;

/// What kind of job a node is. Fixed before another thread can see it.
struct JobTraits {
  bool is_scope : 1 = false;       ///< Its outcome goes to the coroutine that awaits it.
  bool is_supervisor : 1 = false;  ///< It ignores its children's errors.
  bool is_shielded : 1 = false;    ///< Its parent's cancellation does not reach it.
  bool is_deferred : 1 = false;    ///< Its error is kept for await(), never given to a handler.
  bool is_bodiless : 1 = false;    ///< Something outside it says when it is done.
  bool has_cleanup : 1 = false;    ///< clean_up() has something to do.
  bool holds_task : 1 = false;     ///< So it has if the body, which is a Task, never begins.
  bool is_in_group : 1 = false;    ///< It does the work of its parent, a scope that has no body.
};

/// The jobs of a when_all may be used again by the next; see lane.hpp. All others are steady.
enum class Presence : std::uint8_t {
  steady,   ///< A scope's caller stays as it is for as long as that scope is its child.
  passing,  ///< A scope whose caller has not suspended, and may go on at any moment.
  idle,     ///< It waits to be used again, and stands for no work.
};

// A job: a node of the tree, and the coroutine that runs its body.
//
//   new ---start---> started ---> body_done ---> sealed ---> completed
//                                 (waits for     (no more    (listeners are told, and it
//                                  children)      causes)     leaves its parent)
//
// At any point before `sealed` it can become cancelling. Then, inside the call that caused it: its
// children are cancelled, oldest first and each with its subtree; its own wait is ended; and, if
// the cause is an error, its parent is told. Later causes are only recorded.
//
// A job whose body is done joins its oldest child, moves on when that leaves, and seals itself
// when none is left. Being joined counts as a place among the child's listeners, as in Kotlin.
//
// lock_ guards state_ (which may also be read without it), failure_, listeners_, children_, most
// of extras_, and each child's link and parent_marks_. No code holds two of these locks, or calls
// users' code under one. Every walk of the tree is a loop, so its depth is not limited by the
// stack.
//
// Owners: each handle, and the tree until the job has left its parent. A scope's share in the tree
// belongs to the operation that awaits it. A parent cannot complete before a child has left it, so
// parent_ and a borrowed context are valid until then.
class GALPI_API JobNode : public Coroutine,
                          public JobTraits,
                          public LaunchHandles,
                          public ListLink<JobNode>,
                          public Pooled {
 public:
  virtual ~JobNode() {
    if (has(unclaimed) || existing_extras()) [[unlikely]] {
      release_rare_parts();
    }
  }

  void retain() noexcept { owners_.add(); }
  void release() noexcept {
    if (owners_.drop()) delete this;
  }

  // For a JobRef that counts as a reader; see ValueJob.
  virtual void add_handle_as_reader() noexcept {}
  virtual void drop_handle_as_reader() noexcept {}

  // ---- Beginning ----

  /// The context of a child of `outer` with `extra`; empty if it is just that of `outer`.
  [[nodiscard]] static Context context_within(Coroutine& outer, const Context& extra) {
    if (extra.empty() && !has_completed(outer)) [[likely]] {
      return {};
    }
    return extend_context(outer, extra);
  }

  /// Becomes a child of `parent`, in `context` from context_within(). The caller gets one share,
  /// and the first launch handle.
  void launch(JobNode& parent, Context&& context, CoroutineStart how,
              std::source_location where) noexcept;

  /// Becomes a root with no body. The caller gets one share.
  void open(Context context, std::source_location where) noexcept;

  /// Starts a lazy job. Returns true if this call did.
  bool start() noexcept { return !has(started) && start_lazy(); }

  // ---- Ending ----

  /// Returns true if this was the first cause.
  bool cancel() noexcept { return cancel_with(nullptr, 0); }
  bool cancel(std::string_view reason) noexcept;
  bool time_out(std::string_view reason = {}) noexcept;
  /// cancel(), for a job with no body that nobody can complete any more.
  void abandon() noexcept {
    if (!has(sealed)) cancel_with(nullptr, abandoned);
  }
  void fail(Failure failure) noexcept { cancel_with(&failure, 0); }
  void on_rejected() noexcept override;
  [[nodiscard]] bool catch_up_with_cancellation() noexcept final;

  /// A job with no body will complete when its children have.
  void close() noexcept { end_body(false); }

  /// Reserves the outcome of a job with no body and no children. The winner calls complete_with().
  [[nodiscard]] bool reserve_outcome() noexcept;
  void complete_with(const std::exception_ptr& error) noexcept;

  // ---- Looking ----

  [[nodiscard]] bool is_started() const noexcept { return has(started); }
  [[nodiscard]] bool is_body_done() const noexcept { return has(body_done); }
  [[nodiscard]] bool is_completed() const noexcept { return has(completed); }
  [[nodiscard]] bool has_timed_out() const noexcept { return has(timed_out); }
  [[nodiscard]] bool was_abandoned() const noexcept { return has(abandoned); }
  [[nodiscard]] bool has_met_closed_executor() const noexcept { return has(turned_away); }
  /// Only once it is sealed: a scope whose deadline came too late to cut its body or any child.
  [[nodiscard]] bool has_outrun_deadline() const noexcept {
    return is_scope && has(timed_out) && has(returned) && !has(cut_child) && !failure_;
  }
  [[nodiscard]] bool is_active() const noexcept {
    return is_started() && !is_cancelling() && !is_completed();
  }

  /// What came with its first cause. Empty if nothing did.
  [[nodiscard]] std::string_view cancel_reason() const noexcept;

  /// Its own, or Instant::max().
  [[nodiscard]] virtual Instant deadline() const noexcept { return Instant::max(); }
  virtual void note_deadline(Instant deadline);

  /// The first error, or null. Only once the job is completed or has_error_for_await().
  [[nodiscard]] const std::exception_ptr& failure() const noexcept { return failure_; }
  /// Whether an await that is being cancelled throws this job's error instead.
  [[nodiscard]] bool has_error_for_await() const noexcept;
  /// failure(), with the errors that came after it.
  [[nodiscard]] Failure failure_with_note() noexcept;
  /// Somebody has received the error, so it need not be reported.
  void mark_observed() noexcept;
  /// Only once the job is completed. Marks an error as observed.
  [[nodiscard]] Result<> outcome() noexcept;

  /// Returns false, and does not add it, if the event has passed.
  [[nodiscard]] bool add_listener(JobListener& listener, JobEvent event) noexcept;
  /// Returns false if it has been, or is being, told.
  bool remove_listener(JobListener& listener) noexcept;
  [[nodiscard]] bool delays_unwinding_of(const void* id) noexcept;

  /// A child that has completed stays in the tree while it tells its listeners. Others can launch
  /// and complete during the call, however many there are.
  [[nodiscard]] std::vector<Ref<JobNode>> children(bool even_completed = false);
  /// Under the lock of what was its parent.
  [[nodiscard]] bool has_left_parent() const noexcept { return has_mark(departed); }
  [[nodiscard]] JobNode* parent() const noexcept { return parent_; }
  /// Null once the job is completed, when its parent may be gone.
  [[nodiscard]] Ref<JobNode> parent_while_incomplete() noexcept;
  /// Empty once the job is completed, when a borrowed one may be gone.
  [[nodiscard]] Context context_while_incomplete();
  [[nodiscard]] std::source_location launched_at() const noexcept {
    return load_relaxed(launched_at_);
  }
  /// Only while it cannot leave its parent.
  [[nodiscard]] virtual Presence presence() const noexcept { return Presence::steady; }
  /// Users' code has a handle to it, or has left something in it, so a lane is not used again.
  void expose() noexcept;

  /// Whether its body awaits a scope that run_within() has put under one of its ancestors.
  [[nodiscard]] bool is_in_outer_scope() const noexcept { return has_mark(in_outer_scope); }
  void set_in_outer_scope(bool on) noexcept;
  /// A scope of run_within() that gives its parent to whoever asks for the current job.
  [[nodiscard]] bool stands_in_for_parent() const noexcept { return has_mark(stand_in); }
  /// Before it is attached.
  void stand_in_for_parent() noexcept { set_mark(stand_in); }
  [[nodiscard]] bool has_ever_launched() const noexcept { return has_flag(has_launched); }

  /// For dumps: calls `look(children)`. Meanwhile the job does not complete and no child leaves, so
  /// a body that waits for a scope stays as it is.
  template <class Look>
  void look_inside(const Look& look) {
    const std::lock_guard lock(lock_);
    look(children_);
  }

  // ---- What few jobs have ----

  /// Made when first asked for.
  [[nodiscard]] JobExtras& extras();
  [[nodiscard]] const RecentErrors* recent_errors() const noexcept final;
  [[nodiscard]] RecentErrors& make_recent_errors() final;

  /// Throws: Misuse if the job has ended, and has a body.
  void own(std::unique_ptr<ScopeObject> object);
  void destroy_objects() noexcept;

  /// Whether it is cancelled, or an ancestor's cancellation is on its way to it.
  [[nodiscard]] bool is_being_cancelled() const noexcept;

  [[nodiscard]] bool may_have_lent() const noexcept { return existing_extras() != nullptr; }
  /// The frames of those jobs no longer wait for this one. Returns false if none did.
  bool end_loans_from(std::span<const JobNode* const> sorted_lenders) noexcept;

  // ---- For a blocked thread that waits for it ----

  /// What the job is doing, as far as a thread that waits for it is concerned.
  enum class Activity : std::uint8_t {
    none,     ///< It has no turn to take, or waits for another coroutine.
    queued,   ///< On its executor.
    timed,    ///< It waits for a timer.
    outside,  ///< It is running, or waits for code that galpi cannot see.
  };

  /// Adds its children, and the jobs that it waits for, to `related`.
  [[nodiscard]] Activity look_around(std::vector<Ref<JobNode>>& related);
  /// Has look_around() give `other`, for a job that waits for it in some other way than by a
  /// Waiter.
  void add_dependency(JobNode& other);
  void remove_dependency(const JobNode& other) noexcept;
  [[nodiscard]] Ref<ThreadWork> thread_work() noexcept;
  void set_thread_work(ThreadWork& work) noexcept final;

  /// From now on `watch` is told whenever this job is dispatched.
  void add_watch(JobWatch& watch);
  /// Makes whoever watches this job wait for `other` too.
  void share_watches_with(JobNode& other) noexcept;

  /// Takes the turn for which the job is queued. If that succeeds, the caller must run_turn().
  [[nodiscard]] bool take_turn() noexcept;
  /// Times the job out if its deadline passed while a thread was blocked on another.
  void time_out_if_overdue() noexcept;

 protected:
  explicit JobNode(JobTraits traits) noexcept : Coroutine(true), JobTraits(traits) {}

  /// Takes its place under `outer`, in `context` from context_within().
  void attach(Coroutine& outer, Context&& context, std::source_location where) noexcept;
  void mark_started() noexcept { state_.store(started, std::memory_order_relaxed); }

  void set_launched_at(std::source_location where) noexcept { store_relaxed(launched_at_, where); }

  Coroutine* on_body_end(Ending ending) noexcept override;
  /// For a lane: queues `giver`, which is it or a scope in it. Returns false if it cannot.
  [[nodiscard]] virtual bool queue_among_lanes(JobNode& /*giver*/) noexcept { return false; }

  /// Destroys the body's callable, and a value that nobody will get. Once, just before completion.
  virtual void clean_up() noexcept {}

  /// For a scope that has left its parent. Returns its caller if that is to run on at once.
  virtual Coroutine* return_to_caller(bool /*as_body_ends*/) noexcept { return nullptr; }

  [[nodiscard]] bool has_value() const noexcept { return has(returned); }
  [[nodiscard]] bool was_rejected() const noexcept { return has(rejected); }

 private:
  using State = std::uint16_t;
  static constexpr State started = 1, body_done = 2, sealed = 4, completed = 8;
  static constexpr State returned = 16;          // There is a value.
  static constexpr State failed_first = 32;      // The first cause was an error.
  static constexpr State timed_out = 64;         // The first cause was time_out().
  static constexpr State rejected = 128;         // It is cancelled because of `turned_away`.
  static constexpr State unclaimed = 256;        // Only an await can still receive its error.
  static constexpr State observed = 512;         // Somebody has received it.
  static constexpr State failing = 1024;         // A descendant's error is on its way up to it.
  static constexpr State overdue = 2048;         // time_out() has been put off.
  static constexpr State abandoned = 4096;       // The first cause was abandon().
  static constexpr State cut_child = 8192;       // Its time_out() has cancelled a launched child.
  static constexpr State turned_away = 16384;    // Its dispatcher has closed.
  static constexpr State kept_children = 32768;  // keep_children_held() has seen them all.

  static constexpr std::uint8_t joined = 1, visited = 2, departed = 4, in_outer_scope = 8,
                                stand_in = 16;

  /// What the first cause found.
  struct Cancelling {
    bool is_first = false;
    bool has_listeners = false;
    bool has_children = false;
    Ref<JobNode> parent_to_tell;
  };

  [[nodiscard]] bool has(State flags) const noexcept {
    return (state_.load(std::memory_order_acquire) & flags) != 0;
  }
  void set(unsigned flags) noexcept {
    state_.store(static_cast<State>(state_.load(std::memory_order_relaxed) | flags),
                 std::memory_order_release);
  }
  void clear(unsigned flags) noexcept {
    state_.store(static_cast<State>(state_.load(std::memory_order_relaxed) & ~flags),
                 std::memory_order_release);
  }
  [[nodiscard]] bool has_mark(std::uint8_t mark) const noexcept {
    return (parent_marks_.load(std::memory_order_relaxed) & mark) != 0;
  }
  void set_mark(std::uint8_t mark) noexcept {
    parent_marks_.store(parent_marks_.load(std::memory_order_relaxed) | mark,
                        std::memory_order_relaxed);
  }
  [[nodiscard]] bool tells_parent() const noexcept {
    return parent_ && !is_scope && !parent_->is_supervisor;
  }

  [[nodiscard]] static bool has_completed(Coroutine& outer) noexcept {
    return outer.is_job() && static_cast<JobNode&>(outer).is_completed();
  }
  [[nodiscard]] static Context extend_context(Coroutine& outer, const Context& extra);
  void attach_inline(Coroutine& outer, Context&& context, std::source_location where) noexcept;
  bool start_lazy() noexcept;

  // A job with no parent is linked among the roots instead, unless it is only a result.
  [[nodiscard]] bool is_only_result() const noexcept { return is_bodiless && is_deferred; }
  void enter_roots() noexcept;
  void leave_roots() noexcept;

  bool cancel_with(Failure* failure, State kind, CancelReason* reason = nullptr) noexcept;
  Cancelling record_cause(Failure* failure, State kind, CancelReason* reason) noexcept;
  void keep_reason(CancelReason& reason) noexcept;
  [[nodiscard]] CancelReason* kept_reason() const noexcept;
  void add_later_errors(Failure& failure) noexcept;
  static void mark_ancestors_failing(Ref<JobNode> job) noexcept;
  void cancel_subtree(const Cancelling& found, CancelReason* reason) noexcept;
  JobNode* next_child_to_cancel() noexcept;
  void stop_body() noexcept;

  void note_interruption() noexcept final;
  void take_body_failure(Ending ending) noexcept;
  Coroutine* end_body(bool with_value) noexcept;
  Coroutine* end_body_locked(bool with_value) noexcept;
  bool join_oldest_child() noexcept;
  [[nodiscard]] bool needs_settling() const noexcept;
  Coroutine* complete_upwards(const JobNode* whose_body_ends) noexcept;
  void release_rare_parts() noexcept;
  void settle() noexcept;
  void pass_on_failure() noexcept;
  JobNode* leave_parent() noexcept;
  bool notify_listeners(JobListener::Turn last_turn) noexcept;
  bool notify_listeners_locked(JobListener::Turn last_turn) noexcept;

  [[nodiscard]] JobExtras* existing_extras() const noexcept {
    return extras_.load(std::memory_order_acquire);
  }

  [[nodiscard]] Loans& loans();
  void borrow_from(JobNode& launcher, JobNode& parent) noexcept;
  [[nodiscard]] Step wait_for_borrowers(Step step) noexcept final;
  void pass_loans_to_caller(const Frame& ending) noexcept final;
  void keep_children_held() noexcept final;
  void lend_to_held_children();
  [[nodiscard]] bool wait_for_loans(Step afterwards) noexcept;

  void on_giving_way() noexcept final;
  [[nodiscard]] JobNode* lane_around() noexcept;
  [[nodiscard]] bool queue_if_giving_way(DispatchReason reason) noexcept;

  void dispatch_watched(DispatchReason reason) noexcept final;
  void on_stale_ticket() noexcept final;
  [[nodiscard]] bool dispatch_as_inline_scope() noexcept final;
  [[nodiscard]] bool is_spent() const noexcept final { return is_completed(); }
  [[nodiscard]] bool put_off_timeout(CancelReason* reason) noexcept;

  RefCount owners_;
  std::atomic<State> state_{0};
  std::atomic<std::uint8_t> parent_marks_{0};
  SpinLock lock_;
  JobNode* parent_ = nullptr;
  IntrusiveList<JobNode> children_;
  IntrusiveList<JobListener> listeners_;
  std::exception_ptr failure_;
  std::atomic<JobExtras*> extras_{nullptr};
  std::source_location launched_at_;
};

}  // namespace galpi::detail

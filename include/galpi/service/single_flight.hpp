#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <ranges>
#include <source_location>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include <galpi/core/callback.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/job/cancellation.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/service/detail/flight.hpp>
#include <galpi/support/copyable.hpp>
#include <galpi/time/clock.hpp>

namespace galpi {

/// Lets the callers who ask for one key at the same time share one call of a function. Nothing is
/// cached: whoever asks after that call has ended starts another.
///
/// The call belongs to none of its callers, since any of them may leave first. So the function is
/// given to the constructor, where it cannot refer to a caller's locals, and it gets a copy of the
/// key. It has the dispatcher and the context of the caller who started it, but nobody's deadline.
/// Once it has outlasted the deadline of its starter it may be hung, so newcomers start another.
///
/// Threading: every member is callable from any thread. Calls for several keys may run at once.
/// Lifetime: callers may outlive it. What the function refers to must outlive the callers.
template <class K, class V, class Hash = std::hash<K>>
class SingleFlight {
  static_assert(!std::ranges::borrowed_range<K> && !std::is_same_v<K, const char*>,
                "galpi: a SingleFlight's key must own its contents, since the call may outlive the "
                "caller who gave it. Use a std::string or a std::vector.");
  static_assert(
      !std::is_object_v<V> || detail::is_copyable<V>(),
      "galpi: each caller of a SingleFlight gets a copy of the value, and this one cannot "
      "be copied. Give a std::shared_ptr to it.");

 public:
  /// `function(const K&)` gives a V, and may suspend.
  template <std::invocable<const K&> F>
  explicit SingleFlight(F function) : SingleFlight({}, std::move(function)) {}

  /// The same, and `context` is added to the starting caller's, as to choose the dispatcher.
  template <std::invocable<const K&> F>
  SingleFlight(Context context, F function)
      : state_(std::make_shared<State>(
            std::move(context), [function = std::move(function)](const K& key) mutable -> Task<V> {
              co_return co_await invoke_as_task(function, key);
            })) {}

  SingleFlight(const SingleFlight&) = delete;
  SingleFlight& operator=(const SingleFlight&) = delete;

  /// Joins the call for `key`, or starts one, and gives a copy of its value. If something else
  /// cancels the call, as its dispatcher does by closing, those who had joined it start again.
  ///
  /// Cancellation: checks first, and is cancellable. A caller leaves at once, and the call goes on
  ///   for the others. The last to leave cancels the call and waits for it to end, and gets its
  ///   error if it fails. Whoever comes meanwhile starts a new call.
  /// Throws: the call's error; Abandoned if something else cancels a call that this caller started;
  ///   Misuse if a call asks for its own key, directly or through other keys.
  Task<V> get(K key, std::source_location where = std::source_location::current()) {
    return share(state_, std::move(key), where);
  }

  /// Refused, since the call could outlive the locals that `function` refers to.
  template <class F>
    requires std::invocable<F&> || std::invocable<F&, const K&>
  Task<V> get(K /*key*/, F /*function*/) {
    static_assert(
        !std::is_same_v<F, F>,
        "galpi: a shared call may outlive the caller who starts it, so it cannot use that "
        "caller's locals. Give the function to the SingleFlight's constructor, and put "
        "what differs between calls in the key.");
    return {};
  }

  /// The number of keys whose callers wait for a call.
  [[nodiscard]] std::size_t size() const {
    const std::lock_guard lock(state_->mutex);
    return state_->calls.size();
  }

 private:
  using Function = detail::Callback<Task<V>(const K&)>;

  struct Call : detail::Flight {
    explicit Call(const K& asked) : key(asked) {}
    ~Call() { end(); }  // The call uses the members.

    Task<> run(const Function& function) {
      const auto body = [&] { return function(key); };
      try {
        result.emplace(co_await outcome_of(coroutine_scope(body)));
      } catch (...) {  // There is no memory for the scope, or the value cannot be moved.
        result.emplace(Result<V>::failure(current_error()));
      }
    }

    [[nodiscard]] bool takes_newcomers(Instant now) const {
      return can_be_joined() && (!starters_deadline || now < *starters_deadline);
    }

    const K key;
    std::optional<Result<V>> result;
    // Under the lock.
    std::optional<Instant> starters_deadline;
    bool has_starter_left = false;
  };

  /// One caller's part in a call.
  struct Membership {
    std::shared_ptr<Call> call;
    std::optional<detail::Flight::Dependency> dependency;
    std::optional<Instant> deadline;
    bool has_started = false;
  };

  struct State {
    State(Context extra, Function call) : context(std::move(extra)), function(std::move(call)) {}

    void enter(Membership& caller, const K& key, const Context& inherited, Instant now,
               std::source_location where) {
      const std::lock_guard lock(mutex);
      const auto found = calls.find(key);
      caller.has_started = found == calls.end() || !found->second->takes_newcomers(now);
      caller.call = caller.has_started ? std::make_shared<Call>(key) : found->second;
      caller.dependency.emplace(inherited, caller.call);
      if (caller.has_started) {
        caller.call->starters_deadline = caller.deadline;
        caller.call->prepare(inherited + context, caller.call->run(function), where);
        calls.insert_or_assign(key, caller.call);
      }
      ++caller.call->callers;
    }

    /// Returns true to the last caller. From then on, nobody can find the call.
    bool leave(const Membership& caller, bool has_timed_out) {
      Call& call = *caller.call;
      const std::lock_guard lock(mutex);
      call.has_starter_left = call.has_starter_left || caller.has_started;
      const bool is_last = --call.callers == 0;
      if (is_last || !call.can_be_joined() || (has_timed_out && call.has_starter_left)) {
        const auto found = calls.find(call.key);
        if (found != calls.end() && found->second.get() == &call) calls.erase(found);
      }
      return is_last;
    }

    const Context context;
    const Function function;
    std::mutex mutex;
    std::unordered_map<K, std::shared_ptr<Call>, Hash> calls;
  };

  static Task<V> share(std::shared_ptr<State> state, K key, std::source_location where) {
    const Context context = co_await current_context();
    const std::optional<Instant> deadline = co_await current_deadline();
    for (;;) {
      co_await ensure_active();
      const Instant arrival = co_await current_time();
      Membership membership;
      membership.deadline = deadline;
      state->enter(membership, key, context, arrival, where);
      Call& call = *membership.call;
      const Result<> waited = co_await outcome_of(call.start().join());
      const Instant now = co_await current_time();
      if (state->leave(membership, deadline && *deadline <= now)) {
        co_await call.cancel_and_wait();
        if (call.result && call.result->is_failure()) std::rethrow_exception(call.result->error());
      }
      co_await unwrap(waited);
      if (call.result && !call.result->is_cancelled())
        co_return std::as_const(*call.result).value();
      if (membership.has_started) throw_abandoned("the call of a SingleFlight was cancelled");
    }
  }

  std::shared_ptr<State> state_;
};

}  // namespace galpi

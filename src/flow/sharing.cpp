#include <galpi/flow/sharing.hpp>

#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/time/timeout.hpp>

namespace galpi::detail {

/// The body of a sharing coroutine. It watches arrivals as well as the number present, so that a
/// subscriber counts even if it has left before this coroutine has had its turn.
class Sharer {
 public:
  Sharer(SharingStarted started, std::shared_ptr<StateCell> subscriber_count,
         Callback<Task<>()> collect)
      : started_(started),
        subscriber_count_(std::move(subscriber_count)),
        collect_(std::move(collect)) {}

  Task<> operator()(Scope& scope) const {
    if (started_.mode_ == SharingStarted::Mode::while_subscribed)
      co_await follow_subscribers(scope);
    if (started_.mode_ == SharingStarted::Mode::lazily) co_await arrival_after(0);
    co_await collect_();
  }

 private:
  Task<> follow_subscribers(Scope& scope) const {
    Job collection;
    for (std::uint64_t arrivals = 0;;) {
      co_await arrival_after(arrivals);
      collection = scope.launch(CoroutineStart::undispatched, collect_after(collection));
      for (bool is_wanted = true; is_wanted;) {
        arrivals = co_await arrivals_once_empty();
        is_wanted = co_await with_timeout_or_null(started_.stop_after_, arrival_after(arrivals));
      }
      collection.cancel();
    }
  }

  Task<> collect_after(Job previous) const {
    if (previous) co_await non_cancellable(previous.join());
    co_await ensure_active();
    co_await collect_();
  }

  Task<> arrival_after(std::uint64_t arrivals) const {
    for (;;) {
      const HotValue seen = subscriber_count_->load();
      if (hot_cast<SubscriberCount>(seen).arrivals > arrivals) co_return;
      co_await StateCell::Change(*subscriber_count_, seen);
    }
  }

  Task<std::uint64_t> arrivals_once_empty() const {
    for (;;) {
      const HotValue seen = subscriber_count_->load();
      if (hot_cast<SubscriberCount>(seen).present == 0)
        co_return hot_cast<SubscriberCount>(seen).arrivals;
      co_await StateCell::Change(*subscriber_count_, seen);
    }
  }

  SharingStarted started_;
  std::shared_ptr<StateCell> subscriber_count_;
  Callback<Task<>()> collect_;
};

void start_sharing(Scope& scope, SharingStarted started,
                   std::shared_ptr<StateCell> subscriber_count, Callback<Task<>()> collect,
                   std::source_location where) {
  scope.launch(Sharer(started, std::move(subscriber_count), std::move(collect)), where);
}

}  // namespace galpi::detail

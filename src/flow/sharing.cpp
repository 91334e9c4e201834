#include <galpi/flow/sharing.hpp>

#include <galpi/job/cancellation.hpp>
#include <galpi/job/scopes.hpp>
#include <galpi/time/timeout.hpp>

namespace galpi::detail {

/// The body of a sharing coroutine. It watches arrivals as well as the number present, so that a
/// subscriber counts even if it has left before this coroutine has had its turn.
class Sharer {
 public:
  Sharer(SharingStarted started, std::shared_ptr<StateCell> attendance, Callback<Task<>()> collect)
      : started_(started), attendance_(std::move(attendance)), collect_(std::move(collect)) {}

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
      const HotValue seen = attendance_->load();
      if (hot_cast<Attendance>(seen).arrivals > arrivals) co_return;
      co_await StateCell::Change(*attendance_, seen);
    }
  }

  Task<std::uint64_t> arrivals_once_empty() const {
    for (;;) {
      const HotValue seen = attendance_->load();
      if (hot_cast<Attendance>(seen).present == 0) co_return hot_cast<Attendance>(seen).arrivals;
      co_await StateCell::Change(*attendance_, seen);
    }
  }

  SharingStarted started_;
  std::shared_ptr<StateCell> attendance_;
  Callback<Task<>()> collect_;
};

void start_sharing(Scope& scope, SharingStarted started, std::shared_ptr<StateCell> attendance,
                   Callback<Task<>()> collect, std::source_location where) {
  scope.launch(Sharer(started, std::move(attendance), std::move(collect)), where);
}

}  // namespace galpi::detail

#include <galpi/channel/detail/channel_core.hpp>

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <new>
#include <string>

#include <galpi/channel/channel_clauses.hpp>
#include <galpi/channel/channel_status.hpp>
#include <galpi/core/unhandled.hpp>

namespace galpi::detail {
namespace {

constexpr const char* was_cancelled = "the channel, or its producer, was cancelled";

Refusal refusal_after(const Job& producer, const Result<>& outcome) noexcept try {
  if (outcome.is_failure()) return Refusal::of_error(outcome.error());
  if (outcome.is_cancelled()) return Refusal::of_cancel(producer.cancel_reason());
  return Refusal(Refusal::Kind::closed);
} catch (const std::bad_alloc&) {
  return Refusal(Refusal::Kind::cancelled);
}

}  // namespace

Refusal Refusal::of_error(std::exception_ptr error) noexcept {
  Refusal refusal(Kind::error, std::move(error));
  try {
    if (suppressed_errors(refusal.error_).empty()) return refusal;
    refusal.details_ =
        Ref<Details>::adopt(new Details{Result<>::failure(refusal.error_), RefCount()});
  } catch (const std::exception&) {
    // The error itself still gets through.
  }
  return refusal;
}

Refusal Refusal::of_cancel(std::string_view reason) noexcept {
  Refusal refusal(Kind::cancelled);
  if (reason.empty()) return refusal;
  try {
    refusal.details_ =
        Ref<Details>::adopt(new Details{Result<>::cancelled(), RefCount(), std::string(reason)});
  } catch (const std::exception&) {
    // It is cancelled all the same.
  }
  return refusal;
}

Result<> Refusal::outcome() const {
  if (details_) return details_->outcome;
  if (error_) return Result<>::failure(error_);
  return kind_ == Kind::cancelled ? Result<>::cancelled() : Result<>::success();
}

void Refusal::raise() const {
  if (error_) std::rethrow_exception(outcome().error());
  if (kind_ != Kind::cancelled) throw ChannelClosed();
  throw_abandoned(was_cancelled, cancel_reason());
}

std::exception_ptr Refusal::as_error() const noexcept try {
  if (kind_ != Kind::cancelled) return error_ ? outcome().error() : nullptr;
  return std::make_exception_ptr(make_abandoned(was_cancelled, cancel_reason()));
} catch (...) {
  return current_error();
}

ChannelCore::ChannelCore(std::size_t capacity, BufferOverflow overflow) noexcept
    : overflow_(overflow),
      capacity_(drops() ? std::max<std::size_t>(capacity, 1) : capacity),
      room_(capacity_) {}

bool ChannelCore::close(const Refusal& cause) noexcept {
  const auto self = Ref<ChannelCore>::share(this);
  std::unique_lock lock(lock_);
  if (cause_) return false;
  cause_ = cause;
  IntrusiveList<ChannelRequest> receivers;
  while (ChannelRequest* receiver = claim_first(receivers_)) {
    receiver->refusal = cause;
    receivers.push_back(*receiver);
  }
  const auto handlers = std::move(close_handlers_);
  lock.unlock();
  commit_all(receivers);
  for (const auto& handler : handlers) call_and_report([&] { handler(cause.outcome()); });
  return true;
}

void ChannelCore::invoke_on_close(Callback<void(const Result<>&)> handler) {
  std::unique_lock lock(lock_);
  if (!cause_) return close_handlers_.push_back(std::move(handler));
  const Result<> how = cause_.outcome();
  lock.unlock();
  call_and_report([&] { handler(how); });
}

void ChannelCore::tie_to_producer(const Job& job) try {
  std::unique_lock lock(lock_);
  const bool is_too_late = is_cancelled_;
  if (!is_too_late) producers_.push_back(job);
  lock.unlock();
  job.invoke_on_completion(
      [self = Ref<ChannelCore>::share(this), producer = job.observer()](const Result<>& outcome) {
        self->forget_finished_producer();
        self->close(refusal_after(producer, outcome));
      });
  if (is_too_late) job.cancel();
} catch (...) {
  job.cancel();  // Never started, it would hold up the scope.
  forget_finished_producer();
  throw;
}

// A job keeps its context, which may hold this channel.
void ChannelCore::forget_finished_producer() noexcept {
  std::unique_lock lock(lock_);
  const auto finished = std::ranges::find_if(producers_, &Job::is_completed);
  if (finished == producers_.end()) return;
  const Job job = std::move(*finished);
  producers_.erase(finished);
  lock.unlock();
}

void ChannelCore::cancel_producers(std::string_view reason) noexcept {
  lock_.lock();
  is_cancelled_ = true;
  const std::vector<Job> producers = std::move(producers_);
  lock_.unlock();
  for (const Job& producer : producers) producer.cancel(reason);
}

bool ChannelCore::is_closed() noexcept {
  const std::lock_guard lock(lock_);
  return static_cast<bool>(cause_);
}

ChannelCore::Unlinked ChannelCore::unlink_newest(IntrusiveList<ChannelRequest>& waiting) noexcept {
  for (ChannelRequest* request = waiting.back(); request; request = waiting.before(*request)) {
    const bool is_claimed = request->claim();
    if (!is_claimed && !request->clause) continue;
    waiting.remove(*request);
    return {request, is_claimed};
  }
  return {nullptr, false};
}

bool ChannelCore::has_partner_for_clause(const IntrusiveList<ChannelRequest>& waiting,
                                         const Clause& clause) noexcept {
  for (const ChannelRequest* request = waiting.front(); request;
       request = waiting.after(*request)) {
    if (!request->clause || !request->clause->is_beside(clause)) return true;
  }
  return false;
}

// A select that has been won withdraws only on its turn, so its clauses are unlinked here rather
// than passed over again and again.
ChannelRequest* ChannelCore::claim_past(IntrusiveList<ChannelRequest>& waiting,
                                        ChannelRequest& dead) noexcept {
  for (ChannelRequest* request = &dead;;) {
    ChannelRequest* const next = waiting.after(*request);
    if (request->clause) waiting.remove(*request);
    request = next;
    if (!request) return nullptr;
    if (!request->claim()) continue;
    waiting.remove(*request);
    return request;
  }
}

void ChannelCore::withdraw(IntrusiveList<ChannelRequest>& waiting,
                           ChannelRequest& request) noexcept {
  lock_.lock();
  if (request.is_linked()) waiting.remove(request);
  unlock_and_delete_if_unused();
}

void ChannelCore::orphan() noexcept {
  lock_.lock();
  is_orphan_ = true;
  unlock_and_delete_if_unused();
}

ChannelCore* ChannelCore::begin_visit(Serial serial) noexcept {
  return static_cast<ChannelCore*>(find(serial, [](DirectoryEntry& entry) {
    auto& channel = static_cast<ChannelCore&>(entry);
    const std::lock_guard lock(channel.lock_);
    if (channel.is_unused()) return false;  // Its destructor is on the way.
    ++channel.visitors_;
    return true;
  }));
}

void ChannelCore::end_visit() noexcept {
  lock_.lock();
  --visitors_;
  unlock_and_delete_if_unused();
}

bool ChannelCore::is_unused() const noexcept {
  return is_orphan_ && senders_.empty() && receivers_.empty() && visitors_ == 0;
}

void ChannelCore::unlock_and_delete_if_unused() noexcept {
  const bool is_last = is_unused();
  lock_.unlock();
  if (is_last) delete this;
}

Clause::Entry entry_after(Attempt attempt, const ChannelRequest& request) noexcept {
  using Entry = Clause::Entry;
  if (attempt == Attempt::would_wait) return Entry::registered;
  if (attempt == Attempt::beaten) return Entry::beaten;
  if (attempt == Attempt::again) return Entry::again;
  return request.throws_abandoned() ? Entry::won_checked : Entry::won;
}

void throw_empty_channel() {
  throw Misuse("this channel handle has been moved from; copy it instead");
}

void refuse_negative(std::size_t count, const char* what) {
  const auto as_written = static_cast<std::ptrdiff_t>(count);
  if (as_written >= 0 || count == unlimited) return;
  throw Misuse(std::string(what) + " cannot be negative, but is " + std::to_string(as_written));
}

void throw_negative_capacity() {
  throw Misuse(
      "a channel's capacity cannot be negative; use `unlimited` or Channel<T>::conflated()");
}

void throw_element_spent() {
  throw Misuse("this send has already been awaited, and its element is gone; call send() again");
}

}  // namespace galpi::detail

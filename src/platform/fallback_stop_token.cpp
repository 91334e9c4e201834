#include <galpi/platform/fallback_stop_token.hpp>

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <thread>

namespace galpi::detail::fallback {

/// What a source, its copies, their tokens and their callbacks share.
class StopState {
 public:
  void add_source() noexcept { ++sources_; }
  void remove_source() noexcept { --sources_; }

  [[nodiscard]] bool is_requested() const noexcept { return is_requested_; }

  // In this order, or the last source could ask and go between the two reads.
  [[nodiscard]] bool is_possible() const noexcept { return sources_ > 0 || is_requested_; }

  bool request() noexcept {
    std::unique_lock lock(mutex_);
    if (is_requested_.exchange(true)) return false;
    requester_ = std::this_thread::get_id();
    while (StopListener* const listener = newest_) {
      unlink(*listener);
      in_call_ = listener;
      lock.unlock();
      listener->call_(*listener);  // This may destroy the listener, or any other.
      lock.lock();
      in_call_ = nullptr;
      call_ended_.notify_all();
    }
    return true;
  }

  /// Returns false, and does not add it, if a stop has been requested.
  [[nodiscard]] static bool add(std::shared_ptr<StopState> state, StopListener& listener) noexcept {
    const std::lock_guard lock(state->mutex_);
    if (state->is_requested_) return false;
    listener.link_ = &state->newest_;
    listener.next_ = std::exchange(state->newest_, &listener);
    if (listener.next_) listener.next_->link_ = &listener.next_;
    listener.state_ = state;
    return true;
  }

  void remove(StopListener& listener) noexcept {
    std::unique_lock lock(mutex_);
    if (listener.link_) {
      unlink(listener);
    } else if (requester_ != std::this_thread::get_id()) {
      call_ended_.wait(lock, [&] { return in_call_ != &listener; });
    }
  }

 private:
  static void unlink(StopListener& listener) noexcept {
    if (listener.next_) listener.next_->link_ = listener.link_;
    *std::exchange(listener.link_, nullptr) = listener.next_;
  }

  std::atomic<std::size_t> sources_{1};
  std::atomic<bool> is_requested_{false};  // Set under the mutex, which guards the rest.
  std::mutex mutex_;
  std::condition_variable call_ended_;
  std::thread::id requester_;
  StopListener* newest_ = nullptr;
  const StopListener* in_call_ = nullptr;
};

bool stop_token::stop_requested() const noexcept { return state_ && state_->is_requested(); }

bool stop_token::stop_possible() const noexcept { return state_ && state_->is_possible(); }

stop_source::stop_source() : state_(std::make_shared<StopState>()) {}

stop_source::stop_source(const stop_source& other) noexcept : state_(other.state_) {
  if (state_) state_->add_source();
}

stop_source::~stop_source() {
  if (state_) state_->remove_source();
}

bool stop_source::request_stop() noexcept {
  const std::shared_ptr<StopState> state = state_;  // A callback may destroy this source.
  return state && state->request();
}

bool stop_source::stop_requested() const noexcept { return state_ && state_->is_requested(); }

void StopListener::attach(stop_token token) noexcept {
  if (token.state_ && !StopState::add(std::move(token.state_), *this)) call_(*this);
}

void StopListener::detach() noexcept {
  if (state_) state_->remove(*this);
}

}  // namespace galpi::detail::fallback

#pragma once

#include <jni.h>

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include <galpi/jni/detail/call.hpp>
#include <galpi/job/cancellable_continuation.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>

namespace galpi::detail {

/// The job behind a galpi.NativeStream. The flow fills a buffer, and Java takes all that is there
/// with one downcall, which gives the flow its room back. Only a reader that found nothing costs an
/// upcall. So a slow flow's elements cross at once, and a fast one's in batches. What is left at
/// the end crosses as the call's result.
class GALPI_API StreamPeer : public CallPeer {
 public:
  static std::size_t capacity_of(JNIEnv* env, jobject stream);

 protected:
  explicit StreamPeer(std::size_t capacity) noexcept : capacity_(capacity) {}

  /// The buffer has grown to `size`. Gives an empty task unless the flow must wait.
  Task<> after_push(std::unique_lock<SpinLock> lock, std::size_t size) {
    is_full_ = size >= capacity_;
    if (!is_full_ && !reader_waits_) [[likely]] {
      return {};
    }
    return wake_or_wait(std::move(lock));
  }

  /// Java has taken the buffer, with `size` elements.
  void after_take(std::unique_lock<SpinLock> lock, std::size_t size);

  [[nodiscard]] std::unique_lock<SpinLock> lock_buffer() { return std::unique_lock(lock_); }
  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }

 private:
  Task<> wake_or_wait(std::unique_lock<SpinLock> lock);
  Task<> wait_for_room();

  const std::size_t capacity_;
  SpinLock lock_;  // Guards what follows, and the buffer.
  bool is_full_ = false;
  bool reader_waits_ = false;
  std::optional<CancellableContinuation<>> writer_;
};

template <class T>
class FlowPeer final : public StreamPeer {
 public:
  explicit FlowPeer(std::size_t capacity) noexcept : StreamPeer(capacity) {}

  template <auto Function, class Arguments>
  Task<> run(Arguments arguments) {
    const auto source = std::apply(Function, std::move(arguments));
    Task<> feeding = source.feed(Sink{*this});
    co_await feeding;
  }

  jobject receive(JNIEnv* env, Request request, jobject argument) override {
    if (request != Request::next) return CallPeer::receive(env, request, argument);
    std::vector<T> batch = take_batch();
    return batch.empty() ? nullptr : to_java(env, std::move(batch));
  }

 private:
  static constexpr std::size_t most_reserved = 256;

  struct Sink {
    Task<> push(T&& element) const {
      auto lock = peer.lock_buffer();
      peer.buffer_.push_back(std::move(element));
      return peer.after_push(std::move(lock), peer.buffer_.size());
    }

    FlowPeer& peer;
  };

  std::vector<T> take_batch() {
    std::vector<T> batch;
    batch.reserve(std::min(capacity(), most_reserved));
    auto lock = lock_buffer();
    batch.swap(buffer_);
    after_take(std::move(lock), batch.size());
    return batch;
  }

  Parcel take_result(JNIEnv* env, bool /*succeeded*/) override {
    return {.object = to_java(env, take_batch())};
  }

  std::vector<T> buffer_;
};

}  // namespace galpi::detail

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <galpi/job/detail/lane.hpp>

namespace galpi::detail {

/// Where the lanes under one outermost group wait once their budget is spent. Together they have
/// one place in their dispatcher's queue, so other coroutines wait no longer if there are many.
class TurnQueue final : public Runnable, public Pooled {
 public:
  explicit TurnQueue(Context context) noexcept : context_(std::move(context)) {}

  void retain() noexcept { owners_.add(); }
  void release() noexcept {
    if (owners_.drop()) delete this;
  }

  /// `giver` is the one coroutine that can run in the chain of `root`.
  ///
  /// Throws: std::bad_alloc, and has then done nothing.
  void add(Lane& root, JobNode& giver);

  /// Runs the next turn, if there is one, for a thread of the dispatcher that has nothing else to
  /// do.
  void run_out_of_turn() noexcept;

  [[nodiscard]] std::size_t size() const noexcept { return size_.load(std::memory_order_relaxed); }
  [[nodiscard]] std::uint64_t turns_run() const noexcept { return turns_run_.load(); }

 private:
  struct Turn : ListLink<Turn>, Pooled {
    Turn(Lane& of_chain, JobNode& job) noexcept : root(Ref<Lane>::share(&of_chain)), giver(job) {}
    ~Turn() { root->turns_in_queue_.fetch_sub(1, std::memory_order_relaxed); }

    Ref<Lane> root;
    Runnable& giver;
  };

  void run() noexcept override;
  void on_rejected() noexcept override;
  [[nodiscard]] bool is_spent() const noexcept override;
  void drop_spent() noexcept override;

  void dispatch_self() noexcept;
  /// Null if there is none.
  [[nodiscard]] std::unique_ptr<Turn> pop() noexcept;

  RefCount owners_;
  const Context context_;

  mutable SpinLock lock_;
  bool is_queued_ = false;  // On the dispatcher, with a share. It is while it has turns.
  IntrusiveList<Turn> turns_;
  std::atomic<std::size_t> size_{0};
  std::atomic<std::uint64_t> turns_run_{0};
};

}  // namespace galpi::detail

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include <galpi/core/callback.hpp>
#include <galpi/core/dispatcher.hpp>
#include <galpi/core/duration.hpp>
#include <galpi/core/task.hpp>
#include <galpi/job/interruption_watch.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/support/intrusive_list.hpp>

// The part of a ResourcePool that does not depend on the type of its resources.

namespace galpi {

struct PoolLimits;
struct PoolStatus;

namespace detail {

class PoolCore;

struct PoolEntry : ListLink<PoolEntry> {
  virtual ~PoolEntry() = default;

  Instant too_old_at = Instant::max();
  Instant expires_at = Instant::max();     // While it is idle.
  std::optional<InterruptionWatch> watch;  // Of its latest lease.
};

template <class T>
struct PoolEntryOf final : PoolEntry {
  explicit PoolEntryOf(T&& made) : resource(std::move(made)) {}

  T resource;
};

/// One of a pool's slots, and the resource in it, which is retired unless it is put back.
class GALPI_API PoolSlot {
 public:
  PoolSlot() = default;
  PoolSlot(PoolSlot&&) noexcept = default;
  PoolSlot& operator=(PoolSlot&& other) noexcept;
  ~PoolSlot() { retire(); }

  [[nodiscard]] bool is_empty() const noexcept { return !entry_; }
  /// Notes that the calling coroutine uses it. Throws: Misuse if it is empty.
  [[nodiscard]] PoolEntry& use() const;
  [[nodiscard]] bool was_interrupted() const noexcept;

  void put_back() noexcept;
  void retire() noexcept;

 private:
  friend PoolCore;

  std::shared_ptr<PoolCore> pool_;
  std::unique_ptr<PoolEntry> entry_;
  std::optional<Dispatcher> clock_;  // The borrower's, if resources expire.
};

/// The owner of a pool. Slots and borrowers share its state, and so may outlive it.
class GALPI_API PoolOwner {
 public:
  using Make = Callback<Task<std::unique_ptr<PoolEntry>>()>;
  using Check = Callback<Task<bool>(PoolEntry&)>;

  PoolOwner(const PoolLimits& limits, Make make, Check check);
  PoolOwner(const PoolOwner&) = delete;
  PoolOwner& operator=(const PoolOwner&) = delete;
  ~PoolOwner();

  Task<PoolSlot> borrow() const;
  void close() const noexcept;
  [[nodiscard]] PoolStatus status() const noexcept;

 private:
  std::shared_ptr<PoolCore> core_;
};

}  // namespace detail
}  // namespace galpi

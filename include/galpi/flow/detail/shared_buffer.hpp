#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include <galpi/channel/buffer_overflow.hpp>
#include <galpi/flow/detail/state_cell.hpp>
#include <galpi/flow/detail/subscribers.hpp>
#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// The elements of a shared flow, with its subscribers and its waiting publishers.
class SharedBuffer;

[[nodiscard]] GALPI_API std::shared_ptr<SharedBuffer> make_shared_buffer(std::size_t replay,
                                                                         std::size_t extra,
                                                                         BufferOverflow overflow);
[[nodiscard]] GALPI_API Subscribers& subscribers_in(SharedBuffer& buffer) noexcept;
[[nodiscard]] GALPI_API std::vector<HotValue> replay_in(SharedBuffer& buffer);
GALPI_API void reset_replay_in(SharedBuffer& buffer);

/// Returns false if it would have to wait.
[[nodiscard]] GALPI_API bool try_publish(SharedBuffer& buffer, const HotValue& element);

class [[nodiscard("nothing happens without co_await")]] GALPI_API Publish final
    : private HotWaiter {
 public:
  Publish(std::shared_ptr<SharedBuffer> buffer, HotValue element) noexcept
      : buffer_(std::move(buffer)), element_(std::move(element)) {}

  bool suspend(Caller caller);
  void resume() const {
    if (found_no_memory_) throw std::bad_alloc();
  }

 private:
  friend SharedBuffer;

  void on_cancel() noexcept override;
  [[nodiscard]] std::string describe() const override;

  std::shared_ptr<SharedBuffer> buffer_;
  HotValue element_;
  bool found_no_memory_ = false;
};

/// One subscriber's place in the buffer.
class GALPI_API SharedCursor {
 public:
  class Arrival;

  explicit SharedCursor(SharedBuffer& buffer);
  SharedCursor(const SharedCursor&) = delete;
  SharedCursor& operator=(const SharedCursor&) = delete;
  ~SharedCursor();

  /// The next element, or null if it has not come.
  [[nodiscard]] HotValue try_take();

 private:
  friend SharedBuffer;

  SharedBuffer& buffer_;
  std::uint64_t next_ = 0;
  std::size_t rank_ = 0;
};

/// Suspends until there may be an element to take.
class [[nodiscard]] GALPI_API SharedCursor::Arrival final : private HotWaiter {
 public:
  explicit Arrival(SharedCursor& cursor) noexcept : HotWaiter(cursor.rank_), cursor_(cursor) {}

  bool suspend(Caller caller) noexcept;
  static void resume() noexcept {}

 private:
  void on_cancel() noexcept override;
  [[nodiscard]] std::string describe() const override;

  SharedCursor& cursor_;
};

}  // namespace galpi::detail

#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <galpi/core/operation.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/spin_lock.hpp>

namespace galpi::detail {

// The frame of an AsyncGenerator. Each pull calls it as a task is called, in the puller's own
// coroutine, and co_yield returns from that call without destroying the frame. Between two pulls
// there is only this one frame, since nothing that it calls can yield.
//
//   from     by                       to
//   idle     begin_pull()             running
//   running  end_pull(), on a yield   idle
//   running  the end of the frame     finished, or cancelled if it was unwound
//
// The generator and its unfinished pulls share this object. lock_ guards phase_, and passes the
// frame from one puller to the next.
class GALPI_API GeneratorBody {
 public:
  /// The size of a frame is kept in front of it.
  [[nodiscard]] static void* allocate_frame(std::size_t size);
  static void free_frame(void* frame, std::size_t size) noexcept;

  explicit GeneratorBody(Frame& frame) noexcept : frame_(&frame) {}
  GeneratorBody(const GeneratorBody&) = delete;
  GeneratorBody& operator=(const GeneratorBody&) = delete;

  /// Says where the AsyncGenerator is, or null.
  void set_handle(const void* handle) noexcept { handle_.store(handle, std::memory_order_relaxed); }

  /// Notes `inner` if its handle is a local or a parameter of this frame. See destroy_frame().
  void note_if_nested(const std::shared_ptr<GeneratorBody>& inner) noexcept;

  /// Runs the body after begin_pull(), and returns what suspend() must return.
  [[nodiscard]] bool run(Caller caller) noexcept;
  void end_pull() noexcept;
  void on_frame_end(bool has_finished) noexcept;

 protected:
  ~GeneratorBody() = default;

  /// Under lock_. Returns false if the body has finished.
  ///
  /// Throws: Misuse if it is running; Abandoned if it was cancelled.
  [[nodiscard]] bool begin_pull();

  /// Destroys the frame if there still is one, in a bounded depth of stack.
  void destroy_frame() noexcept;

  SpinLock lock_;

 private:
  enum class Phase : std::uint8_t { idle, running, finished, cancelled };

  [[nodiscard]] bool holds_handle_of(const GeneratorBody& inner) const noexcept;
  void destroy_deeply_nested();

  Phase phase_ = Phase::idle;
  Frame* frame_;
  std::atomic<const void*> handle_{nullptr};
  std::vector<std::weak_ptr<GeneratorBody>> nested_;
};

[[noreturn]] GALPI_API void throw_empty_generator();

}  // namespace galpi::detail

#include <galpi/core/detail/generator_body.hpp>

#include <algorithm>
#include <cstring>
#include <mutex>
#include <new>
#include <utility>

#include <galpi/core/detail/thread_state.hpp>
#include <galpi/core/errors.hpp>
#include <galpi/core/pooled.hpp>
#include <galpi/platform/exceptions.hpp>

namespace galpi::detail {
namespace {

constexpr std::size_t generator_header_size = alignof(std::max_align_t);

// Up to here, nested generators are destroyed as C++ does it, each by the frame that holds it.
constexpr std::size_t deepest_recursive_drop = 32;

}  // namespace

void* GeneratorBody::allocate_frame(std::size_t size) {
  void* const block = PooledFrame::operator new(generator_header_size + size);
  std::memcpy(block, &size, sizeof size);
  return static_cast<std::byte*>(block) + generator_header_size;
}

void GeneratorBody::free_frame(void* frame, std::size_t size) noexcept {
  PooledFrame::operator delete(static_cast<std::byte*>(frame) - generator_header_size,
                               generator_header_size + size);
}

bool GeneratorBody::holds_handle_of(const GeneratorBody& inner) const noexcept {
  const auto* const frame = static_cast<const std::byte*>(frame_->handle().address());
  std::size_t size = 0;
  std::memcpy(&size, frame - generator_header_size, sizeof size);
  const auto handle =
      reinterpret_cast<std::uintptr_t>(inner.handle_.load(std::memory_order_relaxed));
  return handle - reinterpret_cast<std::uintptr_t>(frame) < size;
}

void GeneratorBody::note_if_nested(const std::shared_ptr<GeneratorBody>& inner) noexcept try {
  const auto is_inner = [&](const auto& noted) {
    return !noted.owner_before(inner) && !inner.owner_before(noted);
  };
  if (!inner || !holds_handle_of(*inner) || std::ranges::any_of(nested_, is_inner)) return;
  std::erase_if(nested_, [](const auto& noted) { return noted.expired(); });
  nested_.push_back(inner);
} catch (const std::bad_alloc&) {
  // It is destroyed by recursion.
}

bool GeneratorBody::begin_pull() {
  if (phase_ == Phase::running) {
    throw Misuse(
        "this AsyncGenerator is already being pulled. Await one next() at a time, or share its "
        "elements through a Channel");
  }
  if (phase_ == Phase::cancelled) {
    throw Abandoned(
        "this AsyncGenerator was cancelled in the middle of an earlier next(), so it cannot go on. "
        "To wait again after a timeout, receive its elements from a Channel");
  }
  if (phase_ == Phase::finished) return false;
  phase_ = Phase::running;
  return true;
}

bool GeneratorBody::run(Caller caller) noexcept {
  Frame& puller = frame_of(caller);
  Coroutine& coroutine = puller.coroutine();
  if (!caller.spend_budget()) return coroutine.call(puller, *frame_);
  // The body becomes the innermost frame, and is resumed once others have had their turn.
  const Coroutine::NoDirectCalls later(coroutine);
  return coroutine.call(puller, *frame_) && caller.yield();
}

void GeneratorBody::end_pull() noexcept {
  const std::lock_guard lock(lock_);
  phase_ = Phase::idle;
}

void GeneratorBody::on_frame_end(bool has_finished) noexcept {
  const std::lock_guard lock(lock_);
  frame_ = nullptr;
  phase_ = has_finished ? Phase::finished : Phase::cancelled;
}

void GeneratorBody::destroy_frame() noexcept {
  if (!frame_) return;
  try {
    if (!nested_.empty()) destroy_deeply_nested();
  } catch (const std::bad_alloc&) {
    // They are destroyed by recursion.
  }
  destroy_as_failed(frame_->handle(), *this_thread_state().exceptions);
}

// Innermost first, since an inner body may use the locals of an outer one.
void GeneratorBody::destroy_deeply_nested() {
  std::vector<std::pair<GeneratorBody*, std::size_t>> found{{this, 0}};  // Each with its depth.
  for (std::size_t next = 0; next < found.size(); ++next) {
    const auto [outer, depth] = found[next];
    for (const std::weak_ptr<GeneratorBody>& noted : outer->nested_) {
      const std::shared_ptr<GeneratorBody> inner = noted.lock();
      // A share beside this one and the handle's is a pull, which needs the frame.
      if (!inner || !outer->holds_handle_of(*inner) || inner.use_count() != 2) continue;
      const std::lock_guard lock(inner->lock_);
      if (inner->frame_) found.emplace_back(inner.get(), depth + 1);
    }
  }
  for (; found.back().second > deepest_recursive_drop; found.pop_back()) {
    destroy_as_failed(found.back().first->frame_->handle(), *this_thread_state().exceptions);
  }
}

void throw_empty_generator() {
  throw Misuse(
      "this AsyncGenerator has been moved from, or this next() has been awaited before. Call "
      "next() on the generator's owner for each element");
}

}  // namespace galpi::detail

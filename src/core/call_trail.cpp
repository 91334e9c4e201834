#include <galpi/core/detail/call_trail.hpp>

#include <algorithm>
#include <new>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/coroutine.hpp>
#include <galpi/support/place.hpp>

#include "platform/exception_identity.hpp"
#include "thread_record.hpp"
#include "user_code.hpp"

namespace galpi::detail {
namespace {

constexpr std::ptrdiff_t outermost_kept = 8;

const Frame* running_frame() noexcept {
  const Coroutine* const running = Activation::running_here();
  return running ? running->innermost_frame() : nullptr;
}

// A new error often gets the memory of the one before.
bool is_trail_of(const ThreadTrail& trail, const std::exception_ptr& error,
                 const Frame* frame) noexcept {
  return trail.error == address_of_exception(error) && trail.next_frame == frame &&
         (std::current_exception() != error || may_have_been_rethrown(error));
}

std::shared_ptr<const TrailPlaces> share_places(const TrailPlaces& places) noexcept try {
  return places.size == 0 ? nullptr : std::make_shared<const TrailPlaces>(places);
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace

void TrailPlaces::add(const std::source_location& place) noexcept {
  if (!is_user_code(place) || (size != 0 && is_same_place(places[size - 1], place))) return;
  if (size == places.size()) {
    std::shift_left(places.end() - outermost_kept, places.end(), 1);
    --size;
  }
  places[size++] = place;
}

CallTrail CallTrail::of(const std::exception_ptr& error) noexcept {
  CallTrail taken;
  const ThreadTrail& trail = this_thread_record().error_trail;
  if (is_trail_of(trail, error, running_frame())) taken.places_ = share_places(trail);
  return taken;
}

void CallTrail::note_leaving(const Frame* frame, const std::exception_ptr& error) noexcept {
  ThreadTrail& trail = this_thread_record().error_trail;
  if (!is_trail_of(trail, error, frame)) {
    trail.error = address_of_exception(error);
    trail.size = 0;
    if (frame) trail.add(frame->location());
  }
  const Frame* const next = frame ? frame->caller() : nullptr;
  trail.next_frame = next;
  if (next) trail.add(next->location());
}

void CallTrail::resume(const std::exception_ptr& error) const noexcept {
  ThreadTrail& trail = this_thread_record().error_trail;
  const Frame* const frame = running_frame();
  static_cast<TrailPlaces&>(trail) = places_ ? *places_ : TrailPlaces();
  trail.error = address_of_exception(error);
  trail.next_frame = frame;
  if (frame) trail.add(frame->location());
}

CallTrail CallTrail::followed_by(const std::source_location& place) const noexcept {
  if (!is_user_code(place)) return *this;
  TrailPlaces longer = places_ ? *places_ : TrailPlaces();
  longer.add(place);
  CallTrail result;
  result.places_ = share_places(longer);
  return result;
}

std::span<const std::source_location> CallTrail::places() const noexcept {
  if (!places_) return {};
  return std::span(places_->places).first(places_->size);
}

}  // namespace galpi::detail

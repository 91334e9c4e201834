#pragma once

#include <cstddef>
#include <exception>
#include <memory>
#include <source_location>
#include <span>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

class Frame;
struct TrailPlaces;

/// The places in users' code through which an error has come, innermost first. While the error is
/// on its way, its thread keeps them. A job or a Result takes them from there, and puts them back
/// when it throws the error again. Without memory, places are left out.
class GALPI_API CallTrail {
 public:
  /// What the calling thread has for `error`, which has just left a frame or was just caught.
  [[nodiscard]] static CallTrail of(const std::exception_ptr& error) noexcept;

  /// In the `catch` of `frame`, which `error` is about to leave. Null is a body that has none.
  static void note_leaving(const Frame* frame, const std::exception_ptr& error) noexcept;

  /// The calling code may throw `error` next, and this is where it has been.
  void resume(const std::exception_ptr& error) const noexcept;

  [[nodiscard]] CallTrail followed_by(const std::source_location& place) const noexcept;

  [[nodiscard]] std::span<const std::source_location> places() const noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return places().size(); }

 private:
  std::shared_ptr<const TrailPlaces> places_;
};

}  // namespace galpi::detail

#pragma once

#include <cstdint>

namespace galpi::testing_support {

enum class Resource : std::uint8_t {
  memory,    ///< operator new, which in this program also gives every frame and job.
  threads,   ///< pthread_create.
  mappings,  ///< mmap, from which the free lists otherwise grow.
};

/// While it lives, the process is granted `granted` requests for a resource, on whichever thread.
/// The next one fails and, if the shortage `lasts`, so do all later ones.
class Shortage {
 public:
  explicit Shortage(Resource resource, std::int64_t granted = 0, bool lasts = true) noexcept;
  Shortage(const Shortage&) = delete;
  ~Shortage();

  /// Whether a request has failed.
  [[nodiscard]] bool has_struck() const noexcept;

 private:
  Resource resource_;
};

/// How many blocks operator new has given that have not been deleted.
[[nodiscard]] std::int64_t live_allocations() noexcept;

}  // namespace galpi::testing_support

#include <galpi/support/stand_ins.hpp>

namespace galpi::detail {

const StandIns*& stand_ins() noexcept {
  static constinit thread_local const StandIns* current = nullptr;
  return current;
}

}  // namespace galpi::detail

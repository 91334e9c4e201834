// Puts the layers together. Every program that uses galpi links this, and so can be traced, dumped
// and read by gdb without naming any of that.

#include <galpi/debug/dump.hpp>
#include <galpi/support/lifetime.hpp>

#include "debug/observer.hpp"
#include "runtime/runtime.hpp"

namespace galpi::detail {

RuntimeLink& runtime() noexcept {
  static NeverDestroyed<Runtime> instance(Diagnostics{
      .start = start_diagnostics,
      .observe_dispatch = record_dispatch,
      .observe_turn = record_turn,
      .dump = [] { return dump_coroutines(); },
  });
  return *instance;
}

}  // namespace galpi::detail

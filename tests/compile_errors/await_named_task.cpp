#include <galpi/time/timeout.hpp>

// error: the builder must own its body, and this one cannot be copied
galpi::Task<> wait(galpi::Duration limit, galpi::Task<> task) {
  co_await galpi::with_timeout(limit, task);
}

// only: GNU 12
#include <string>

#include <galpi/job/scopes.hpp>

// error: GCC 12 corrupts a lambda that owns its captures
galpi::Task<> greet(std::string name) {
  co_await galpi::coroutine_scope([name] {});
}

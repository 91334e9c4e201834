#include <galpi/job/owned_scope.hpp>

// error: a body's parameter is Scope&
void start(galpi::Scope& scope) {
  scope.launch([](galpi::CoroutineScope& /*inner*/) {});
}

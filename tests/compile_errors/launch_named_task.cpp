#include <galpi/job/scope.hpp>

// error: the builder must own its body, and this one cannot be copied
void launch(galpi::Scope& scope, galpi::Task<> task) { scope.launch(task); }

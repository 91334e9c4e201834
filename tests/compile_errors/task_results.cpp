#include <galpi/core/task.hpp>

// error: this co_return would give a reference to a temporary
galpi::Task<const int&> dangling() { co_return 1; }

// error: a Task cannot give an rvalue reference
static_assert(sizeof(galpi::Task<int&&>) > 0);

#include <galpi/core/generator.hpp>

// error: deleted
// error: await_transform
galpi::Generator<int> numbers() { co_await std::suspend_never(); }

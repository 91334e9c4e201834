// Private elements whose names errors_test.cpp uses too.

#include <galpi/core/context.hpp>

namespace galpi::testing_support {
namespace {

struct Tag : ContextElement {
  long id = 42;
};

}  // namespace

// NOLINTNEXTLINE(misc-use-anonymous-namespace): a static function is mangled another way
static int& request() {
  thread_local int id = 0;
  return id;
}

Context with_private_elements_of_another_file() { return Tag() + ThreadLocalValue<request>(1); }

}  // namespace galpi::testing_support

#include <galpi/fiber/stackful_generator.hpp>

#include <galpi/core/errors.hpp>

namespace galpi::detail {

void GeneratorFiber::Delete::operator()(GeneratorFiber* fiber) const noexcept {
  if (fiber->state() == State::running) {
    abort_on_misuse(
        "a StackfulGenerator was destroyed while its body was running. Let it yield or end first");
  }
  fiber->stop();
  delete fiber;
}

// A yield during unwinding is in a destructor, which a second exception would not get out of.
void GeneratorFiber::unwind_body() {
  if (thread_exception_state().uncaught == 0) throw Cancelled();
}

void throw_empty_stackful_generator() {
  throw Misuse("this StackfulGenerator has been moved from; use its new owner");
}

}  // namespace galpi::detail

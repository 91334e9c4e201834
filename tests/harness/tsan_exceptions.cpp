// libstdc++ counts an exception's owners in code that ThreadSanitizer does not see. So one thread's
// what() seems to race with another's last release. These wrappers show it the order that the count
// gives, and no other.

#include <sanitizer/tsan_interface.h>

#include <exception>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// exception_ptr::_M_release(). Its only member is the exception's address.
void __real__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(void** exception);
void __wrap__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(void** exception) {
  __tsan_release(*exception);
  __tsan_acquire(*exception);
  __real__ZNSt15__exception_ptr13exception_ptr10_M_releaseEv(exception);
}

void __real___cxa_end_catch();
void __wrap___cxa_end_catch() {
  const std::exception_ptr released_last = std::current_exception();
  __real___cxa_end_catch();
}
}
// NOLINTEND(readability-identifier-naming)

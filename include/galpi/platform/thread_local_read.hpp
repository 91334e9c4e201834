#pragma once

#include <version>

// Reading a thread-local pointer from code that is inlined into users' functions. Such a function
// may change threads half way, as on a stackful generator, and a compiler may keep the variable's
// address across that. So it is done only where one instruction reads it, with no address to keep.

#if defined(__x86_64__) && defined(__LP64__) && defined(__GLIBC__) && \
    (!defined(__PIC__) || defined(__PIE__))
/// Sets `pointer` to the calling thread's value of the variable with that mangled name. Where that
/// cannot be done, it sets it to null.
#define GALPI_READ_THREAD_LOCAL(symbol, pointer)                                             \
  __asm__ volatile("{movq " symbol                                                           \
                   "@gottpoff(%%rip), %0; movq %%fs:(%0), %0"                                \
                   "|mov %0, qword ptr " symbol "@gottpoff[rip]; mov %0, qword ptr fs:[%0]}" \
                   : "=r"(pointer))
#else
#define GALPI_READ_THREAD_LOCAL(symbol, pointer) ((pointer) = nullptr)
#endif

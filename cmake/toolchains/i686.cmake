# 32-bit x86 Linux on Debian: Clang with the cross libraries. qemu-user runs the programs, since a
# 64-bit kernel may refuse them.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR i686)
set(CMAKE_C_COMPILER_TARGET i686-linux-gnu)
set(CMAKE_CXX_COMPILER_TARGET i686-linux-gnu)
# The host may have a 32-bit C library too, and with that one this loader hangs in pthread_create.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-i386 -L /usr/i686-linux-gnu -E
                                  LD_LIBRARY_PATH=/usr/i686-linux-gnu/lib)

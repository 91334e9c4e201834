#pragma once

#include <stop_token>
#include <version>

#ifndef __cpp_lib_jthread
#error "galpi needs std::stop_token. With libc++ 19, compile and link with -fexperimental-library."
#endif

#pragma once

#include <galpi/coro.h>

#include <galpi/asio.hpp>
#include <galpi/fiber.hpp>
#include <galpi/galpi.hpp>
#include <galpi/jni.hpp>
#include <galpi/test.hpp>

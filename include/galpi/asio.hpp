#pragma once

// Everything in galpi::asio.

#include <galpi/asio/async_run.hpp>
#include <galpi/asio/dispatcher.hpp>
#include <galpi/asio/process.hpp>
#include <galpi/asio/run_blocking.hpp>
#include <galpi/asio/use_task.hpp>
#include <galpi/asio/wait_descriptor.hpp>

#pragma once

// Everything in galpi::test.

#include <galpi/galpi.hpp>
#include <galpi/test/explore.hpp>
#include <galpi/test/run_test.hpp>

// The parameters by which launch decides whether to copy a buffer. The builds for C++23 compile
// this folder.

#include <string>
#include <tuple>

#include <gtest/gtest.h>

#include <galpi/support/parameters.hpp>

namespace galpi::detail {
namespace {

template <class F>
void expect_takes_text(const F& /*callable*/) {
  testing::StaticAssertTypeEq<ParametersOf<F>, std::tuple<const std::string&, int>>();
}

#ifdef __cpp_explicit_this_parameter
struct NamesItsObject {
  void operator()(this const NamesItsObject& /*self*/, const std::string& /*text*/, int /*n*/) {}
};
#endif

TEST(Parameters, LeaveOutTheObjectOfEachKindOfCall) {
  expect_takes_text([](const std::string& /*text*/, int /*n*/) {});
  expect_takes_text([](const std::string& /*text*/, int /*n*/) mutable noexcept {});
#ifdef __cpp_explicit_this_parameter
  expect_takes_text([](const std::string& /*text*/, int /*n*/) static {});
  expect_takes_text(NamesItsObject());
#endif
}

}  // namespace
}  // namespace galpi::detail

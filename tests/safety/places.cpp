#include "places.hpp"

namespace galpi::testing_support {

INSTANTIATE_TEST_SUITE_P(In, Everywhere, testing::ValuesIn(all_places()), name_of_place);
INSTANTIATE_TEST_SUITE_P(In, Serially, testing::ValuesIn(serial_places), name_of_place);
INSTANTIATE_TEST_SUITE_P(In, OnAsio, testing::ValuesIn(asio_places), name_of_place);

}  // namespace galpi::testing_support

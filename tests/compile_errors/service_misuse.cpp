#include <memory>
#include <string_view>

#include <galpi/service/resource_pool.hpp>
#include <galpi/service/single_flight.hpp>

using namespace galpi;

// error: a SingleFlight's key must own its contents
SingleFlight<std::string_view, int> by_view([](std::string_view) { return 1; });

// error: Give a std::shared_ptr to it
static_assert(sizeof(SingleFlight<int, std::unique_ptr<int>>) > 0);

Task<int> borrows_a_local(SingleFlight<int, int>& flights, int local) {
  // error: Give the function to the SingleFlight's constructor
  return flights.get(1, [&] { return local; });
}

int& outlives_its_lease(Lease<int> lease) {
  // error: this Lease is a temporary
  return *std::move(lease);
}

#include <galpi/debug/metrics.hpp>

#include <algorithm>

#include "meters.hpp"

namespace galpi {

DispatcherMetrics RuntimeMetrics::of(const Dispatcher& dispatcher) const {
  DispatcherMetrics none;
  none.name = detail::metered_as(dispatcher.executor()).metrics_name();
  const auto found = std::ranges::find(dispatchers, none.name, &DispatcherMetrics::name);
  return found == dispatchers.end() ? none : *found;
}

RuntimeMetrics runtime_metrics() { return detail::Meters::get().read(); }

}  // namespace galpi

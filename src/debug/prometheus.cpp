// Prometheus' text format, version 0.0.4.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iomanip>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <string_view>

#include <galpi/debug/metrics.hpp>

#include "text.hpp"

namespace galpi {
namespace {

using ByLabel = std::map<std::string, DispatcherMetrics>;

// The format has just three escapes, and Prometheus refuses a whole page that is not UTF-8.
std::string label_of(std::string_view name) {
  std::string label = "dispatcher=\"";
  for (const char byte : detail::as_utf8(name)) {
    if (byte == '"' || byte == '\\' || byte == '\n') label += '\\';
    label += byte == '\n' ? 'n' : byte;
  }
  return label + '"';
}

// It also refuses two series with the same labels.
ByLabel merge_by_label(const RuntimeMetrics& metrics) {
  ByLabel merged;
  for (const DispatcherMetrics& each : metrics.dispatchers) {
    DispatcherMetrics& sum = merged[label_of(each.name)];
    sum.coroutines += each.coroutines;
    sum.queued += each.queued;
    sum.lag = std::max(sum.lag, each.lag);
    sum.busy += each.busy;
    sum.turns += each.turns;
    for (std::size_t index = 0; index < LagHistogram::bounds.size(); ++index) {
      sum.past_lags.within[index] += each.past_lags.within[index];
    }
    sum.past_lags.count += each.past_lags.count;
    sum.past_lags.total += each.past_lags.total;
  }
  return merged;
}

double in_seconds(std::chrono::duration<double> length) { return length.count(); }

void write_heading(std::ostream& out, std::string_view name, std::string_view type,
                   std::string_view help) {
  out << "# HELP " << name << ' ' << help << "\n# TYPE " << name << ' ' << type << '\n';
}

void write_past_lags(std::ostream& out, const ByLabel& all) {
  constexpr std::string_view name = "galpi_scheduling_lag_seconds";
  write_heading(out, name, "histogram", "How long ready coroutines waited for their turns.");
  for (const auto& [label, each] : all) {
    const LagHistogram& lags = each.past_lags;
    for (std::size_t index = 0; index < LagHistogram::bounds.size(); ++index) {
      out << name << "_bucket{" << label << ",le=\"" << in_seconds(LagHistogram::bounds[index])
          << "\"} " << lags.within[index] << '\n';
    }
    out << name << "_bucket{" << label << ",le=\"+Inf\"} " << lags.count << '\n';
    out << name << "_sum{" << label << "} " << in_seconds(lags.total) << '\n';
    out << name << "_count{" << label << "} " << lags.count << '\n';
  }
}

}  // namespace

std::string to_prometheus(const RuntimeMetrics& metrics) {
  const ByLabel all = merge_by_label(metrics);
  std::ostringstream out;
  out.exceptions(std::ios::badbit);
  out.imbue(std::locale::classic());
  out << std::setprecision(15);
  const auto write = [&](std::string_view name, std::string_view type, std::string_view help,
                         const auto& value_of) {
    write_heading(out, name, type, help);
    for (const auto& [label, each] : all) {
      out << name << '{' << label << "} " << value_of(each) << '\n';
    }
  };
  write("galpi_coroutines", "gauge", "Coroutines that are alive.",
        [](const auto& each) { return each.coroutines; });
  write("galpi_queued_coroutines", "gauge", "Coroutines that wait for their turn.",
        [](const auto& each) { return each.queued; });
  write("galpi_current_lag_seconds", "gauge",
        "The longest that a coroutine which is ready has waited so far.",
        [](const auto& each) { return in_seconds(each.lag); });
  write("galpi_busy_seconds_total", "counter", "Time that threads have spent in turns.",
        [](const auto& each) { return in_seconds(each.busy); });
  write("galpi_turns_total", "counter", "Turns that coroutines have begun.",
        [](const auto& each) { return each.turns; });
  write_past_lags(out, all);
  return out.str();
}

}  // namespace galpi

// Writing an outline as text or as JSON.

#include <galpi/debug/dump.hpp>

#include <algorithm>
#include <array>
#include <string_view>

#include "outline.hpp"
#include "text.hpp"

namespace galpi {
namespace detail {
namespace {

constexpr std::size_t deepest_indent = 24;

struct Wording {
  const char* json;
  const char* text;
};

// In the order of CoroutineInfo's Kind and State.
constexpr std::array kinds{Wording{"coroutine", "coroutine"}, Wording{"scope", "scope"},
                           Wording{"owned_scope", "CoroutineScope"},
                           Wording{"jobless", "jobless coroutine"}};
constexpr std::array states{Wording{"waiting", nullptr},
                            Wording{"in_scope", "waits for a scope"},
                            Wording{"joining", "waits for its children"},
                            Wording{"lazy", "is lazy, and has not been started"},
                            Wording{"running", "is running on this thread"},
                            Wording{"active", "is queued or running"},
                            Wording{"open", nullptr},
                            Wording{"completing", "is completing"}};

Wording kind_of(const CoroutineInfo& seen) { return kinds.at(static_cast<std::size_t>(seen.kind)); }
Wording state_of(const CoroutineInfo& seen) {
  return states.at(static_cast<std::size_t>(seen.state));
}

template <class T, class F>
std::string joined(const std::vector<T>& items, F write) {
  std::string text;
  for (const T& item : items) text += (text.empty() ? "" : ", ") + write(item);
  return text;
}

// ---- Text ----

std::string heading(const OutlineEntry& entry) {
  const CoroutineInfo& seen = *entry.first;
  std::string text = kind_of(seen).text;
  if (entry.count > 1) text = std::to_string(entry.count) + " x " + text;
  if (!entry.names.empty()) text += ' ' + joined(entry.names, in_quotes);
  if (entry.has_more_names) text += " and others";
  if (!entry.dispatcher.empty()) text += " on " + entry.dispatcher;
  if (seen.launched_at.line() != 0) text += ", from " + place_of(seen.launched_at);
  if (seen.is_cancelling) text += ", cancelled";
  if (!entry.cancel_reasons.empty()) text += ": " + joined(entry.cancel_reasons, in_quotes);
  return entry.has_more_cancel_reasons ? text + " and others" : text;
}

std::string wait_text(const OutlineEntry::Wait& wait) {
  std::string text = "waits for " + wait.awaited;
  if (!wait.has_holder) return text;
  if (wait.holder == 0) return text + ", taken by a coroutine or scope that has ended";
  return text + ", held by #" + std::to_string(wait.holder) +
         (wait.holder_name ? ' ' + in_quotes(*wait.holder_name) : "");
}

std::string call_text(const SuspendedCall& call) {
  // Compilers add a template's arguments in brackets, which can run to pages.
  const std::string_view function = call.at.function_name();
  std::string text = "at " + place_of(call.at) + " in ";
  text += function.substr(0, function.find(" ["));
  if (call.is_fiber) text += ", on a fiber";
  return call.repeats == 1 ? text : text + ", " + std::to_string(call.repeats) + " calls deep";
}

std::string as_text(const std::vector<OutlineEntry>& outline) {
  std::string text;
  std::size_t number = 0;
  for (const OutlineEntry& entry : outline) {
    const CoroutineInfo& seen = *entry.first;
    const std::string indent(2 * std::min(entry.depth, deepest_indent), ' ');
    const auto add_line = [&](const std::string& line) {
      text.append(indent).append("    ").append(line) += '\n';
    };
    text += indent + '#' + std::to_string(++number) + ' ' + heading(entry) + '\n';
    if (const char* state = state_of(seen).text) add_line(state);
    for (const auto& wait : entry.waits) add_line(wait_text(wait));
    if (entry.has_more_waits) add_line("and other waits");
    for (const SuspendedCall& call : seen.stack) add_line(call_text(call));
    if (seen.calls_left_out > 0) {
      add_line("and " + std::to_string(seen.calls_left_out) + " more calls");
    }
  }
  return outline.empty() ? "no coroutines\n" : text;
}

// ---- JSON ----

std::string number_or_null(std::size_t number) {
  return number == 0 ? "null" : std::to_string(number);
}

std::string boolean(bool value) { return value ? "true" : "false"; }

std::string place_members(const std::source_location& where) {
  return "\"function\": " + in_quotes(where.function_name()) +
         ", \"file\": " + in_quotes(where.file_name()) +
         ", \"line\": " + std::to_string(where.line());
}

std::string wait_json(const OutlineEntry::Wait& wait) {
  return "{\"for\": " + in_quotes(wait.awaited) + ", \"holder\": " + number_or_null(wait.holder) +
         '}';
}

std::string call_json(const SuspendedCall& call) {
  return '{' + place_members(call.at) + ", \"repeats\": " + std::to_string(call.repeats) +
         ", \"fiber\": " + boolean(call.is_fiber) + '}';
}

std::string entry_json(const OutlineEntry& entry, std::size_t number) {
  const CoroutineInfo& seen = *entry.first;
  std::string text = "{\"id\": " + std::to_string(number);
  const auto add = [&](const char* key, const std::string& value) {
    text.append(", \"").append(key).append("\": ").append(value);
  };
  add("parent", number_or_null(entry.parent));
  add("count", std::to_string(entry.count));
  add("kind", in_quotes(kind_of(seen).json));
  add("names", '[' + joined(entry.names, in_quotes) + ']');
  add("more_names", boolean(entry.has_more_names));
  add("state", in_quotes(state_of(seen).json));
  add("cancelled", boolean(seen.is_cancelling));
  add("cancel_reasons", '[' + joined(entry.cancel_reasons, in_quotes) + ']');
  add("more_cancel_reasons", boolean(entry.has_more_cancel_reasons));
  add("dispatcher", entry.dispatcher.empty() ? "null" : in_quotes(entry.dispatcher));
  add("from", seen.launched_at.line() == 0 ? "null" : '{' + place_members(seen.launched_at) + '}');
  add("waits", '[' + joined(entry.waits, wait_json) + ']');
  add("more_waits", boolean(entry.has_more_waits));
  add("stack", '[' + joined(seen.stack, call_json) + ']');
  add("more_calls", std::to_string(seen.calls_left_out));
  return text + '}';
}

// A flat list, since parsers refuse deep nesting and a job tree may have any depth.
std::string as_json(const std::vector<OutlineEntry>& outline) {
  std::string text = "{\"coroutines\": [";
  for (std::size_t index = 0; index < outline.size(); ++index) {
    text += (index == 0 ? "\n" : ",\n") + entry_json(outline[index], index + 1);
  }
  return text + "\n]}\n";
}

}  // namespace

std::string render(const Snapshot& snapshot, const DumpOptions& options) {
  const std::vector<OutlineEntry> outline = outline_of(snapshot, options.fold);
  return options.format == DumpFormat::json ? as_json(outline) : as_text(outline);
}

}  // namespace detail

std::string dump_coroutines(const DumpOptions& options) {
  return detail::render(detail::take_snapshot(), options);
}

}  // namespace galpi

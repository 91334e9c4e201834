#include "explain/explanation.hpp"

#include <llvm/ADT/STLExtras.h>

namespace galpi::tool {
namespace {

using Items = llvm::ArrayRef<Explanation::Item>;

std::uint64_t total_size(Items items) {
  std::uint64_t total = 0;
  for (const auto& item : items) total += item.size;
  return total;
}

void print_items(Items items, llvm::raw_ostream& out) {
  for (const auto& item : items)
    out << "      " << item.name << ": " << item.type << ", " << in_bytes(item.size) << '\n';
}

llvm::json::Array items_to_json(Items items) {
  llvm::json::Array array;
  for (const auto& item : items) {
    array.emplace_back(llvm::json::Object{
        {"name", item.name}, {"type", item.type}, {"size", item.size}, {"offset", item.offset}});
  }
  return array;
}

// LLVM's DOT::EscapeString is for record labels: it lets `\l` and `\|` through.
std::string quoted_for_dot(llvm::StringRef text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '\n') {
      result += "\\n";
    } else if (c == '&') {
      result += "&amp;";
    } else {
      result += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    }
  }
  return result + '"';
}

}  // namespace

std::string in_bytes(std::uint64_t size) {
  return std::to_string(size) + (size == 1 ? " byte" : " bytes");
}

void print_text(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out) {
  for (const Explanation& coroutine : coroutines) {
    if (&coroutine != coroutines.begin()) out << '\n';
    out << coroutine.file << ':' << coroutine.line << ": " << coroutine.name << '\n';
    if (!coroutine.refusal.empty()) {
      out << "  cannot be lowered: " << coroutine.refusal << '\n';
      continue;
    }
    out << "  frame: " << in_bytes(coroutine.frame_size) << "\n    always holds\n";
    print_items(coroutine.always_saved, out);
    for (const auto& [number, label] : llvm::enumerate(coroutine.labels)) {
      out << "  label " << number << ", line " << label.line << ": " << label.awaits << '\n';
      out << "    saves " << in_bytes(total_size(label.saved)) << '\n';
      print_items(label.saved, out);
      if (label.next.empty()) continue;
      out << "    goes on to ";
      llvm::interleaveComma(label.next, out);
      out << '\n';
    }
  }
}

void print_outlines(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out) {
  for (const Explanation& coroutine : coroutines) {
    if (&coroutine != coroutines.begin()) out << '\n';
    out << "// " << coroutine.file << ':' << coroutine.line << ": " << coroutine.name << '\n';
    if (!coroutine.refusal.empty()) out << "// cannot be lowered: " << coroutine.refusal << '\n';
    for (const OutlineLine& line : coroutine.outline) out << line.text << '\n';
  }
}

llvm::json::Object to_json(const Explanation& coroutine) {
  llvm::json::Object entry{
      {"name", coroutine.name}, {"file", coroutine.file}, {"line", coroutine.line}};
  if (!coroutine.refusal.empty()) {
    entry["refusal"] = coroutine.refusal;
    return entry;
  }
  llvm::json::Array labels;
  for (const auto& [number, label] : llvm::enumerate(coroutine.labels)) {
    labels.emplace_back(llvm::json::Object{{"label", number},
                                           {"line", label.line},
                                           {"awaits", label.awaits},
                                           {"awaiter", label.awaiter},
                                           {"saved", items_to_json(label.saved)},
                                           {"saved_size", total_size(label.saved)},
                                           {"next", label.next}});
  }
  entry["frame_size"] = coroutine.frame_size;
  entry["always_saved"] = items_to_json(coroutine.always_saved);
  entry["bookkeeping"] = items_to_json(coroutine.bookkeeping);
  entry["labels"] = std::move(labels);
  return entry;
}

void print_dot(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out) {
  out << "digraph coroutines {\n  node [shape=box, style=rounded];\n";
  for (const auto& [index, coroutine] : llvm::enumerate(coroutines)) {
    const std::string prefix = "c" + std::to_string(index) + "_";
    const bool is_refused = !coroutine.refusal.empty();
    out << "  subgraph cluster_" << index << " {\n    label="
        << quoted_for_dot(coroutine.name +
                          (is_refused ? "" : ": " + in_bytes(coroutine.frame_size)))
        << ";\n";
    if (is_refused) {
      out << "    " << prefix
          << "0 [label=" << quoted_for_dot("cannot be lowered: " + coroutine.refusal) << "];\n";
    }
    for (const auto& [number, label] : llvm::enumerate(coroutine.labels)) {
      std::string text = "label " + std::to_string(number) + ", line " +
                         std::to_string(label.line) + "\n" + label.awaits;
      for (const auto& item : label.saved)
        text += (&item == label.saved.data() ? "\nsaves " : ", ") + item.name;
      out << "    " << prefix << number << " [label=" << quoted_for_dot(text) << "];\n";
      for (const unsigned next : label.next)
        out << "    " << prefix << number << " -> " << prefix << next << ";\n";
    }
    out << "  }\n";
  }
  out << "}\n";
}

}  // namespace galpi::tool

#include "explain/report.hpp"

#include "explain_files.inc"

namespace galpi::tool {
namespace {

llvm::json::Object to_page_json(const Explanation& coroutine) {
  llvm::json::Array pieces;
  for (const Excerpt::Piece& piece : coroutine.source.pieces) {
    llvm::json::Object entry{{"text", piece.text}, {"labels", piece.labels}};
    if (!piece.member.empty()) {
      entry["member"] = piece.member;
      entry["saved_at"] = piece.saved_at;
    }
    pieces.emplace_back(std::move(entry));
  }
  llvm::json::Array lines;
  for (const OutlineLine& line : coroutine.outline) {
    llvm::json::Object entry{{"text", line.text}};
    if (line.label) entry["label"] = *line.label;
    if (!line.member.empty()) entry["member"] = line.member;
    lines.emplace_back(std::move(entry));
  }
  llvm::json::Object result = to_json(coroutine);
  result["title"] = coroutine.title;
  result["source"] =
      llvm::json::Object{{"line", coroutine.source.line}, {"pieces", std::move(pieces)}};
  result["outline"] = std::move(lines);
  return result;
}

llvm::json::Value report_to_json(const Report& report,
                                 llvm::json::Object (*convert)(const Explanation&)) {
  llvm::json::Array coroutines;
  for (const Explanation& coroutine : report.coroutines)
    coroutines.emplace_back(convert(coroutine));
  llvm::json::Object all{{"coroutines", std::move(coroutines)}};
  if (report.run) all["run"] = to_json(*report.run);
  if (report.max_frame_size) all["max_frame_size"] = *report.max_frame_size;
  return all;
}

}  // namespace

void print_json(const Report& report, llvm::raw_ostream& out) {
  llvm::json::OStream(out, 2).value(report_to_json(report, to_json));
  out << '\n';
}

void print_page(const Report& report, llvm::raw_ostream& out) {
  std::string data;
  llvm::raw_string_ostream(data) << report_to_json(report, to_page_json);
  llvm::StringRef rest = embedded::page;
  const auto print_up_to = [&](llvm::StringRef marker) -> llvm::raw_ostream& {
    const auto [before, after] = rest.split(marker);
    rest = after;
    return out << before;
  };
  print_up_to("{{style}}") << embedded::style;
  print_up_to("{{data}}");
  // With no `<`, nothing in it can end the script element or begin a comment.
  for (const char c : data) c == '<' ? out << "\\u003c" : out << c;
  print_up_to("{{script}}") << embedded::script << rest;
}

}  // namespace galpi::tool

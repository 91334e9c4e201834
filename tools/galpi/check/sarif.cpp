#include "check/sarif.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

#include <string>
#include <utility>

// clang::SarifDocumentWriter is bound to one translation unit, and writes neither fixes nor
// relative paths. So the log is built as JSON.

namespace galpi::tool::check {
namespace {

using llvm::json::Array;
using llvm::json::Object;

std::string uri_path(llvm::StringRef path) {
  std::string uri;
  for (const char byte : path) {
    const bool is_plain = llvm::isAlnum(byte) || llvm::StringRef("/-._~").contains(byte);
    uri += is_plain ? std::string(1, byte) : "%" + llvm::toHex(llvm::StringRef(&byte, 1));
  }
  return uri;
}

Object sarif_text(const std::string& text) { return Object{{"text", text}}; }

class SarifLog {
 public:
  SarifLog() {
    llvm::SmallString<256> folder;
    if (!llvm::sys::fs::real_path(".", folder)) root_ = folder.str().rtrim('/');
    root_ += '/';
  }

  [[nodiscard]] Object run(llvm::ArrayRef<Report> reports, bool is_complete) const {
    Array rules;
    for (const RuleText& rule : rule_texts) {
      rules.push_back(Object{{"id", rule.name},
                             {"shortDescription", sarif_text(rule.summary)},
                             {"defaultConfiguration", Object{{"level", "warning"}}}});
    }
    Array results;
    for (const Report& report : reports) results.push_back(result(report));
    Object driver{{"name", "galpi check"}, {"version", GALPI_VERSION}, {"rules", std::move(rules)}};
    return Object{
        {"tool", Object{{"driver", std::move(driver)}}},
        {"invocations", Array{Object{{"executionSuccessful", is_complete}}}},
        {"originalUriBaseIds", Object{{"SRCROOT", Object{{"uri", "file://" + uri_path(root_)}}}}},
        {"columnKind", "unicodeCodePoints"},
        {"results", std::move(results)}};
  }

 private:
  [[nodiscard]] Object artifact(llvm::StringRef path) const {
    if (!path.consume_front(root_)) return Object{{"uri", "file://" + uri_path(path)}};
    return Object{{"uri", uri_path(path)}, {"uriBaseId", "SRCROOT"}};
  }

  [[nodiscard]] Object location(const Place& place) const {
    return Object{{"physicalLocation", Object{{"artifactLocation", artifact(place.path)},
                                              {"region", Object{{"startLine", place.line},
                                                                {"startColumn", place.column}}}}}};
  }

  [[nodiscard]] Object fix(const Report& report) const {
    Array replacements;
    for (const Edit& edit : report.fix) {
      replacements.push_back(
          Object{{"deletedRegion", Object{{"startLine", edit.begin.line},
                                          {"startColumn", edit.begin.column},
                                          {"endLine", edit.end.line},
                                          {"endColumn", edit.end.column}}},
                 {"insertedContent", sarif_text(edit.replacement.getReplacementText().str())}});
    }
    return Object{
        {"description", sarif_text(report.remedy)},
        {"artifactChanges", Array{Object{{"artifactLocation", artifact(report.place.path)},
                                         {"replacements", std::move(replacements)}}}}};
  }

  [[nodiscard]] Object result(const Report& report) const {
    Object result{{"ruleId", rule_name(report.rule)},
                  {"ruleIndex", static_cast<int>(report.rule)},
                  {"level", "warning"},
                  {"message", sarif_text(report.message + ". Remedy: " + report.remedy)},
                  {"locations", Array{location(report.place)}}};
    if (report.related) {
      Object related = location(*report.related);
      related["message"] = sarif_text(report.related_message);
      result["relatedLocations"] = Array{std::move(related)};
    }
    if (!report.fix.empty()) result["fixes"] = Array{fix(report)};
    return result;
  }

  std::string root_;  ///< The working directory, with a slash at its end.
};

}  // namespace

void print_sarif(llvm::ArrayRef<Report> reports, bool is_complete, llvm::raw_ostream& out) {
  Object log{{"$schema",
              "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
              "sarif-schema-2.1.0.json"},
             {"version", "2.1.0"},
             {"runs", Array{SarifLog().run(reports, is_complete)}}};
  out << llvm::formatv("{0:2}\n", llvm::json::Value(std::move(log)));
}

}  // namespace galpi::tool::check

// Expat calls back from inside XML_Parse, where no co_await can go. In a fiber the callback can
// wait, so the parser becomes a Flow that goes no faster and no further than its collector.

#include <expat.h>

#include <chrono>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <galpi/fiber.hpp>
#include <galpi/galpi.hpp>

namespace {

using namespace galpi;
using namespace std::chrono_literals;

class XmlError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Emits the text of each element that is named `tag`.
class TextParser {
 public:
  TextParser(std::string_view tag, FlowCollector<std::string>& out) : tag_(tag), out_(out) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), on_start, on_end);
    XML_SetCharacterDataHandler(parser_.get(), on_text);
  }

  void parse(std::string_view xml) {
    const XML_Status status = XML_Parse(parser_.get(), xml.data(), static_cast<int>(xml.size()), 1);
    last_emit_.value();  // Throws the collector's error, or Cancelled, now that Expat has returned.
    if (status == XML_STATUS_OK) return;
    throw XmlError("line " + std::to_string(XML_GetCurrentLineNumber(parser_.get())) + ": " +
                   XML_ErrorString(XML_GetErrorCode(parser_.get())));
  }

 private:
  static void on_start(void* user, const char* name, const char** /*attributes*/) noexcept {
    auto& self = *static_cast<TextParser*>(user);
    if (name == self.tag_) self.text_.clear();
  }

  static void on_text(void* user, const char* text, int length) noexcept {
    static_cast<TextParser*>(user)->text_.append(text, static_cast<std::size_t>(length));
  }

  // No exception may cross C frames, so outcome_of turns it into a value.
  static void on_end(void* user, const char* name) noexcept {
    auto& self = *static_cast<TextParser*>(user);
    if (name != self.tag_ || !self.last_emit_.is_success()) return;
    self.last_emit_ = this_fiber::await(outcome_of(self.out_.emit(std::exchange(self.text_, {}))));
    if (!self.last_emit_.is_success()) XML_StopParser(self.parser_.get(), XML_FALSE);
  }

  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate(nullptr),
                                                                       XML_ParserFree};
  std::string_view tag_;
  FlowCollector<std::string>& out_;
  std::string text_;
  Result<> last_emit_ = Result<>::success();
};

Flow<std::string> texts_of(std::string_view tag, std::string_view xml) {
  return flow<std::string>([tag, xml](FlowCollector<std::string>& out) {
    return in_fiber([tag, xml, &out] { TextParser(tag, out).parse(xml); });
  });
}

// Its last entry is broken.
constexpr std::string_view shelf = R"(<shelf>
  <book><title>Moby-Dick</title></book>
  <book><title>Pride &amp; Prejudice</title></book>
  <book><title>The Cloud Dream of the Nine</title></book>
  <book><title>Unfinished</book>
</shelf>)";

Task<> read_slowly(std::string title) {
  co_await delay(10ms);
  std::cout << "  " << title << '\n';
}

Task<> browse() {
  const Flow<std::string> titles = texts_of("title", shelf);
  std::cout << "the first two, and the parser stops there:\n";
  co_await (titles | flows::take(2) | flows::collect(read_slowly));
  std::cout << "all of them:\n";
  try {
    co_await (titles | flows::collect(read_slowly));
  } catch (const XmlError& error) {
    std::cout << "  error at " << error.what() << '\n';
  }
}

}  // namespace

int main() { run_blocking(browse()); }

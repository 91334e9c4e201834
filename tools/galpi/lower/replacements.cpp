#include "lower/replacements.hpp"

#include <functional>

namespace galpi::tool {

std::string replaced(llvm::StringRef source, llvm::StringRef part,
                     const Replacements& replacements) {
  const std::less<> is_before;
  if (is_before(part.begin(), source.begin()) || is_before(source.end(), part.end()))
    return part.str();
  auto copied = static_cast<std::size_t>(part.begin() - source.begin());
  const std::size_t end = copied + part.size();
  std::string result;
  for (auto each = replacements.lower_bound({copied, 0});
       each != replacements.end() && each->first.second <= end; ++each) {
    result += source.slice(copied, each->first.first);
    result += each->second;
    copied = each->first.second;
  }
  return result + source.slice(copied, end).str();
}

std::string with_line_endings(llvm::StringRef text, llvm::StringRef ending) {
  std::string result;
  for (;;) {
    auto [line, rest] = text.split('\n');
    if (line.size() == text.size()) return result + line.str();
    line.consume_back("\r");
    result += line;
    result += ending;
    text = rest;
  }
}

}  // namespace galpi::tool

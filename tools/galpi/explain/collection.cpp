#include "explain/collection.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

namespace galpi::tool {
namespace {

// `Pool<int>::take` is also known as `Pool::take`.
std::string without_template_arguments(llvm::StringRef name) {
  const llvm::StringRef scopes = name.take_front(name.rfind("::operator"));
  std::string result;
  int depth = 0;
  for (const char c : scopes) {
    if (c == '<') ++depth;
    if (depth == 0) result += c;
    if (c == '>') --depth;
  }
  return result + name.drop_front(scopes.size()).str();
}

// Each of its names, and each end of one that follows a `::`.
std::vector<std::string> spellings_of(const Explanation& coroutine) {
  std::vector<std::string> all{coroutine.title};
  for (const std::string& name : {coroutine.name, coroutine.qualified_name,
                                  without_template_arguments(coroutine.qualified_name)}) {
    for (llvm::StringRef rest = name; !rest.empty(); rest = rest.split("::").second)
      all.push_back(rest.str());
  }
  return all;
}

std::string nearest_names(llvm::StringRef name, llvm::ArrayRef<Explanation> coroutines) {
  std::set<std::pair<unsigned, std::string>> ranked;
  for (const Explanation& coroutine : coroutines) {
    unsigned distance = ~0U;
    for (const llvm::StringRef spelling : spellings_of(coroutine)) {
      distance = std::min(distance, spelling.contains_insensitive(name)
                                        ? 1
                                        : spelling.edit_distance_insensitive(name));
    }
    ranked.emplace(distance, coroutine.qualified_name);
  }
  llvm::SetVector<llvm::StringRef> nearest;
  for (const auto& [distance, each] : ranked) {
    if (nearest.size() < 5 && distance <= ranked.begin()->first + 1) nearest.insert(each);
  }
  return llvm::join(nearest, "', '");
}

}  // namespace

void Collection::add(std::vector<Explanation> coroutines) {
  // Two of one file may look alike, as the instances of a generic lambda do, and both are kept.
  const std::size_t earlier = all_.size();
  for (Explanation& coroutine : coroutines) {
    std::vector<std::size_t>& known = by_identity_[coroutine.identity];
    bool is_new = true;
    for (const std::size_t index : known) {
      Explanation& other = all_[index];
      if (index >= earlier || other.title != coroutine.title ||
          other.refusal != coroutine.refusal || other.frame_size != coroutine.frame_size ||
          other.labels.size() != coroutine.labels.size()) {
        continue;
      }
      other.places.insert(coroutine.places.begin(), coroutine.places.end());
      is_new = false;
    }
    if (!is_new) continue;
    known.push_back(all_.size());
    all_.push_back(std::move(coroutine));
  }
}

std::vector<Explanation> Collection::take() && {
  // A template that one source never instantiates may be instantiated by another.
  llvm::StringSet<> lowered;
  for (const Explanation& coroutine : all_) {
    if (coroutine.refusal.empty()) lowered.insert(coroutine.identity);
  }
  std::erase_if(all_, [&](const Explanation& coroutine) {
    return coroutine.is_unused && lowered.contains(coroutine.identity);
  });
  return std::move(all_);
}

llvm::Expected<std::vector<Explanation>> coroutines_named(llvm::StringRef name,
                                                          llvm::ArrayRef<Explanation> coroutines) {
  name.consume_front("::");
  std::vector<Explanation> found;
  llvm::copy_if(coroutines, std::back_inserter(found), [&](const Explanation& coroutine) {
    return llvm::is_contained(spellings_of(coroutine), name);
  });
  if (!found.empty()) return found;
  return llvm::createStringError("no coroutine is named '" + name + "'; " +
                                 (coroutines.empty()
                                      ? "there is none here"
                                      : "nearest: '" + nearest_names(name, coroutines) + "'") +
                                 ". Those in headers need --header-filter");
}

}  // namespace galpi::tool

#include "explain/budget.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/WithColor.h>

namespace galpi::tool {
namespace {

struct FrameMember {
  const Explanation::Item* item = nullptr;
  const Explanation::State* first_saved = nullptr;  // Null if it is always there.
};

// The largest, and the next two if they matter beside it.
std::vector<FrameMember> largest_members(const Explanation& coroutine) {
  std::vector<FrameMember> members;
  for (const auto& item :
       llvm::concat<const Explanation::Item>(coroutine.always_saved, coroutine.bookkeeping))
    members.push_back({&item, nullptr});
  std::set<std::pair<std::string, std::uint64_t>> seen;
  for (const Explanation::State& label : coroutine.labels) {
    for (const Explanation::Item& item : label.saved) {
      if (seen.emplace(item.name, item.offset).second) members.push_back({&item, &label});
    }
  }
  llvm::sort(members, [](FrameMember a, FrameMember b) {
    return std::tie(b.item->size, a.item->name) < std::tie(a.item->size, b.item->name);
  });
  members.resize(std::min<std::size_t>(members.size(), 3));
  while (members.size() > 1 && members.back().item->size * 4 < members.front().item->size)
    members.pop_back();
  return members;
}

}  // namespace

Status check_budget(llvm::ArrayRef<Explanation> coroutines, std::uint64_t budget) {
  Status status = Status::ok;
  for (const Explanation& coroutine : coroutines) {
    const auto on_line = [&](unsigned line) { return coroutine.file + ":" + std::to_string(line); };
    const std::string place = on_line(coroutine.line) + ":" + std::to_string(coroutine.column);
    if (!coroutine.refusal.empty() && !coroutine.is_unused) {
      llvm::WithColor::warning(llvm::errs(), place)
          << "the frame of '" << coroutine.title
          << "' is not measured, because it cannot be lowered: " << coroutine.refusal << '\n';
    }
    if (coroutine.frame_size <= budget) continue;
    status = Status::findings;
    llvm::WithColor::error(llvm::errs(), place)
        << "the frame of '" << coroutine.title << "' takes " << in_bytes(coroutine.frame_size)
        << ", over the budget of " << budget << " [--max-frame-size]\n";
    for (const auto [item, label] : largest_members(coroutine)) {
      llvm::WithColor::note(llvm::errs(), label != nullptr ? on_line(label->line) : place)
          << "'" << item->name << "' (" << item->type << ") takes " << in_bytes(item->size)
          << (label != nullptr ? ", and is saved across '" + label->awaits + "'" : "") << '\n';
    }
  }
  return status;
}

}  // namespace galpi::tool

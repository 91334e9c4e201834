// Folding a snapshot. Siblings that stand at the same place become one entry, whatever their names
// and the details of their waits, and all their children become its children.

#include "outline.hpp"

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "text.hpp"

namespace galpi::detail {
namespace {

constexpr std::size_t most_variants = 3;
constexpr std::size_t most_holders_apart = 32;

using Members = std::vector<std::size_t>;

std::string dispatcher_of(const CoroutineInfo& seen) {
  return seen.context.executor() ? seen.context.executor()->name() : std::string();
}

std::string folding_key(const CoroutineInfo& seen) {
  std::string key{static_cast<char>(seen.kind), static_cast<char>(seen.state),
                  static_cast<char>(seen.is_cancelling)};
  key += dispatcher_of(seen) + '\n' + place_of(seen.launched_at);
  for (const SuspendedCall& call : seen.stack) {
    key += '\n' + place_of(call.at) + ' ' + std::to_string(call.repeats);
  }
  return key + ' ' + std::to_string(seen.calls_left_out);
}

// Returns false if `value` is new and there is no room for it.
template <class T>
bool add_variant(std::vector<T>& variants, const T& value) {
  if (std::ranges::find(variants, value) != variants.end()) return true;
  if (variants.size() == most_variants) return false;
  variants.push_back(value);
  return true;
}

class Outliner {
 public:
  Outliner(const Snapshot& snapshot, bool fold)
      : snapshot_(snapshot), fold_(fold), children_(snapshot.size()), numbers_(snapshot.size()) {
    for (std::size_t index = 0; index < snapshot.size(); ++index) {
      const CoroutineInfo& seen = snapshot[index];
      (seen.parent == CoroutineInfo::no_parent ? roots_ : children_[seen.parent]).push_back(index);
      indexes_.emplace(seen.address, index);
    }
    // A deadlock is made of holders that wait for holders, often at one place. They come first.
    set_holders_apart(true);
    set_holders_apart(false);
  }

  std::vector<OutlineEntry> outline() && {
    push_groups(roots_, 0);
    while (!pending_.empty()) {
      const auto [members, parent] = std::move(pending_.back());
      pending_.pop_back();
      add_entry(members, parent);
    }
    for (std::size_t index = 0; index < snapshot_.size(); ++index) {
      add_details(snapshot_[index], entries_[numbers_[index] - 1]);
    }
    return std::move(entries_);
  }

 private:
  void set_holders_apart(bool only_if_waiting_for_holder) {
    for (const CoroutineInfo& seen : snapshot_) {
      const auto holder = indexes_.find(seen.holder);
      if (holder == indexes_.end() || apart_.size() == most_holders_apart) continue;
      if (!only_if_waiting_for_holder || snapshot_[holder->second].holder) {
        apart_.insert(holder->second);
      }
    }
  }

  void push_groups(const Members& siblings, std::size_t parent) {
    std::vector<Members> groups;
    std::unordered_map<std::string, std::size_t> group_by_key;
    for (const std::size_t index : siblings) {
      std::size_t group = groups.size();
      if (fold_ && !apart_.contains(index)) {
        group = group_by_key.try_emplace(folding_key(snapshot_[index]), group).first->second;
      }
      if (group == groups.size()) groups.emplace_back();
      groups[group].push_back(index);
    }
    for (; !groups.empty(); groups.pop_back()) {
      pending_.emplace_back(std::move(groups.back()), parent);
    }
  }

  void add_entry(const Members& members, std::size_t parent) {
    OutlineEntry& entry = entries_.emplace_back();
    entry.first = &snapshot_[members.front()];
    entry.count = members.size();
    entry.parent = parent;
    entry.depth = parent == 0 ? 0 : entries_[parent - 1].depth + 1;
    entry.dispatcher = dispatcher_of(*entry.first);
    Members children;
    for (const std::size_t index : members) {
      numbers_[index] = entries_.size();
      std::ranges::copy(children_[index], std::back_inserter(children));
    }
    push_groups(children, entries_.size());
  }

  void add_details(const CoroutineInfo& seen, OutlineEntry& entry) const {
    if (const std::string* name = name_in(seen.context)) {
      entry.has_more_names |= !add_variant(entry.names, *name);
    }
    if (!seen.cancel_reason.empty()) {
      entry.has_more_cancel_reasons |= !add_variant(entry.cancel_reasons, seen.cancel_reason);
    }
    if (seen.state != CoroutineInfo::State::waiting) return;
    OutlineEntry::Wait wait{seen.awaited, seen.holder != nullptr};
    if (const auto holder = indexes_.find(seen.holder); holder != indexes_.end()) {
      wait.holder = numbers_[holder->second];
      wait.holder_name = name_in(snapshot_[holder->second].context);
    }
    entry.has_more_waits |= !add_variant(entry.waits, wait);
  }

  const Snapshot& snapshot_;
  bool fold_;
  Members roots_;
  std::vector<Members> children_;
  std::vector<std::size_t> numbers_;  // Of each sighting's entry.
  std::unordered_map<const void*, std::size_t> indexes_;
  std::unordered_set<std::size_t> apart_;
  std::vector<std::pair<Members, std::size_t>> pending_;  // Each with its parent's number.
  std::vector<OutlineEntry> entries_;
};

}  // namespace

std::vector<OutlineEntry> outline_of(const Snapshot& snapshot, bool fold) {
  return Outliner(snapshot, fold).outline();
}

}  // namespace galpi::detail

#include "inline_scope.hpp"

#include <utility>

namespace galpi::detail {
namespace {

/// A call of dispatch_as_inline_scope() on the native stack.
struct InlineEntry {
  const JobNode* scope;
  InlineEntry* outer;
  Coroutine* caller = nullptr;  // Once the scope has completed.
};

constinit thread_local InlineEntry* innermost_entry = nullptr;

}  // namespace

bool JobNode::dispatch_as_inline_scope() noexcept {
  const auto self = Ref<JobNode>::share(this);  // So that no other scope gets this address.
  InlineEntry entry{this, innermost_entry};
  innermost_entry = &entry;
  dispatch(DispatchReason::resumed);
  innermost_entry = entry.outer;
  return entry.caller != nullptr;
}

bool leave_caller_to_inline_entry(const JobNode& scope, Coroutine& caller) noexcept {
  InlineEntry* entry = innermost_entry;
  while (entry && entry->scope != &scope) entry = entry->outer;
  if (entry) entry->caller = &caller;
  return entry != nullptr;
}

void give_up_inline_entries() noexcept {
  for (InlineEntry* entry = innermost_entry; entry; entry = entry->outer) {
    entry->scope = nullptr;
    Coroutine* const caller = std::exchange(entry->caller, nullptr);
    if (caller) caller->dispatch(DispatchReason::resumed);
  }
}

}  // namespace galpi::detail

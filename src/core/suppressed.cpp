// An exception has no room for others, so they are kept in a table beside it. To learn when an
// entry can go, the destructor in the exception's header is replaced by one that removes it first.

#include <unwind.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <mutex>
#include <new>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <galpi/core/errors.hpp>

namespace galpi {
namespace {

using Destructor = void (*)(void*);

/// What lies just before a thrown object: Itanium C++ ABI, section 2.2.1. The first two fields
/// stand for those that the runtimes put in front, and keep the unwind header's alignment.
struct ExceptionHeader {
  void* reserved;
  std::size_t reference_count;
  std::type_info* type;
  Destructor destructor;
  void (*unexpected_handler)();
  void (*terminate_handler)();
  ExceptionHeader* next;
  int handler_count;
  int handler_switch_value;
  const char* action_record;
  const char* language_specific_data;
  void* catch_temp;
  void* adjusted_pointer;
  _Unwind_Exception unwind_header;
};
static_assert(sizeof(void*) == 8, "galpi knows the exception header of 64-bit platforms only");

void* object_of(const std::exception_ptr& error) noexcept {
  static_assert(sizeof(std::exception_ptr) == sizeof(void*));
  void* object = nullptr;
  std::memcpy(static_cast<void*>(&object), static_cast<const void*>(&error), sizeof object);
  return object;
}

struct Companions {
  Destructor own_destructor = nullptr;
  std::vector<std::exception_ptr> errors;
  std::unordered_set<void*> objects;
};

struct Table {
  /// Makes `from` and the errors beside it let go of `target`, of which the caller has a share.
  void cut_off(void* from, const std::exception_ptr& target) {
    void* const target_object = object_of(target);
    std::vector<void*> pending{from};
    std::unordered_set<void*> seen;
    while (!pending.empty() && keepers.contains(target_object)) {
      const auto entry = entries.find(pending.back());
      pending.pop_back();
      if (entry == entries.end() || !seen.insert(entry->first).second) continue;
      Companions& companions = entry->second;
      if (companions.objects.erase(target_object) != 0) {
        std::erase(companions.errors, target);
        drop_keeper(target_object);
      }
      pending.insert(pending.end(), companions.objects.begin(), companions.objects.end());
    }
  }

  void drop_keeper(void* object) noexcept {
    const auto entry = keepers.find(object);
    if (--entry->second == 0) keepers.erase(entry);
  }

  std::mutex mutex;
  std::unordered_map<void*, Companions> entries;
  std::unordered_map<void*, std::size_t> keepers;  // Beside how many errors each one is kept.
};

// Never destroyed, since exceptions can outlive static objects.
Table& table() {
  static auto* const instance = new Table;
  return *instance;
}

// In a loop, since a chain of failed cleanups can be as long as scopes are deep.
void release_all(std::vector<std::exception_ptr> errors) {
  static constinit thread_local std::vector<std::exception_ptr>* releasing = nullptr;
  if (releasing) {
    try {
      std::ranges::move(errors, std::back_inserter(*releasing));
    } catch (const std::bad_alloc&) {
      // Those that are left go here, one level deeper.
    }
    return;
  }
  releasing = &errors;
  while (!errors.empty()) {
    const std::exception_ptr last = std::move(errors.back());
    errors.pop_back();
  }
  releasing = nullptr;
}

void destroy_with_companions(void* object) {
  std::unique_lock lock(table().mutex);
  const auto entry = table().entries.extract(object);
  Companions& companions = entry.mapped();
  for (void* kept : companions.objects) table().drop_keeper(kept);
  lock.unlock();
  if (companions.own_destructor) companions.own_destructor(object);
  release_all(std::move(companions.errors));
}

void keep_beside(const std::exception_ptr& first, const std::exception_ptr& later) {
  void* const object = object_of(first);
  void* const kept = object_of(later);
  const std::lock_guard lock(table().mutex);
  table().cut_off(kept, first);  // A cycle would never be freed.
  const auto [entry, is_new] = table().entries.try_emplace(object);
  Companions& companions = entry->second;
  if (is_new) {
    ExceptionHeader& header = *(static_cast<ExceptionHeader*>(object) - 1);
    companions.own_destructor = std::exchange(header.destructor, &destroy_with_companions);
  }
  if (companions.objects.contains(kept)) return;
  ++table().keepers[kept];
  try {
    companions.objects.insert(kept);
    companions.errors.push_back(later);
  } catch (...) {
    companions.objects.erase(kept);
    table().drop_keeper(kept);
    throw;
  }
}

}  // namespace

void add_suppressed(const std::exception_ptr& first, const std::exception_ptr& later) noexcept {
  if (!first || !later || first == later) return;
  try {
    keep_beside(first, later);
  } catch (const std::bad_alloc&) {
    // The first error still gets through.
  }
}

std::vector<std::exception_ptr> suppressed_errors(const std::exception_ptr& error) {
  const std::lock_guard lock(table().mutex);
  const auto entry = table().entries.find(object_of(error));
  if (entry == table().entries.end()) return {};
  return entry->second.errors;
}

}  // namespace galpi

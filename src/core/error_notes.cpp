#include <galpi/core/detail/error_notes.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <new>
#include <string_view>
#include <unordered_map>

#include <galpi/core/detail/activation.hpp>
#include <galpi/core/detail/coroutine.hpp>
#include <galpi/core/errors.hpp>

#include "process_state.hpp"
#include "thread_record.hpp"

namespace galpi {
namespace detail {

class LaterErrors {
 public:
  struct Hash {
    std::size_t operator()(const std::exception_ptr& error) const noexcept {
      return std::hash<std::string_view>()({reinterpret_cast<const char*>(&error), sizeof error});
    }
  };

  LaterErrors() = default;
  LaterErrors(const LaterErrors& other) : errors(other.errors), notes(other.notes) {}

  /// Gives the place for the note of `error`.
  ErrorNote& include(const std::exception_ptr& error) {
    const auto [entry, is_new] = notes.try_emplace(error);
    try {
      if (is_new) errors.push_back(error);
    } catch (...) {
      notes.erase(entry);
      throw;
    }
    return entry->second;
  }

  RefCount owners;
  std::vector<std::exception_ptr> errors;
  std::unordered_map<std::exception_ptr, ErrorNote, Hash> notes;
  LaterErrors* next_to_delete = nullptr;
};

namespace {

constexpr std::size_t most_recent_errors = 16;

/// The recent errors of `running` or, if that is null, of the plain code on this thread.
class ErrorsOfCaller {
 public:
  explicit ErrorsOfCaller(Coroutine* running) noexcept : running_(running) {
    if (!running && !Activation::innermost()) of_thread_ = place().exchange(nullptr);
  }
  ErrorsOfCaller(const ErrorsOfCaller&) = delete;
  // The destructor of an error that was dropped meanwhile may have left others there.
  ~ErrorsOfCaller() {
    if (of_thread_) delete place().exchange(of_thread_);
  }

  [[nodiscard]] const RecentErrors* existing() const noexcept {
    if (running_) return running_->recent_errors();
    return Activation::innermost() ? Activation::recent_errors() : of_thread_;
  }

  [[nodiscard]] RecentErrors& make() {
    if (running_) return running_->make_recent_errors();
    if (Activation::innermost()) return Activation::make_recent_errors();
    if (!of_thread_) of_thread_ = new RecentErrors;
    return *of_thread_;
  }

 private:
  static std::atomic<RecentErrors*>& place() noexcept { return this_thread_record().recent_errors; }

  Coroutine* running_;
  RecentErrors* of_thread_ = nullptr;
};

}  // namespace

void drop_recent_errors() noexcept {
  for (const Activation* entry = Activation::innermost(); entry; entry = entry->outer()) {
    // A scope's caller holds still meanwhile.
    for (const Coroutine* holder = entry->running(); holder; holder = holder->scope_caller()) {
      if (auto* recent = const_cast<RecentErrors*>(holder->recent_errors())) {
        const RecentErrors dropped = std::exchange(*recent, {});
      }
    }
  }
  for (;;) {
    RecentErrors* taken = nullptr;
    process_state().for_each_thread([&](ThreadRecord& thread) {
      if (!taken) taken = thread.recent_errors.exchange(nullptr);
    });
    if (!taken) return;
    delete taken;
  }
}

RecentErrors& Activation::make_recent_errors() {
  std::optional<Rare>& rare = this_thread_state().innermost->rare_;
  if (!rare) rare.emplace(Rare{});
  if (!rare->recent_errors) rare->recent_errors = new RecentErrors;
  return *rare->recent_errors;
}

void Activation::clean_up() noexcept {
  // An error's destructor is users' code, and may make more.
  running_ = nullptr;
  while (rare_->recent_errors) delete std::exchange(rare_->recent_errors, nullptr);
  exceptions() = rare_->hidden;
}

ErrorNote::ErrorNote(const ErrorNote& other) noexcept : later_(other.later_) {
  if (later_) later_->owners.add();
}

// In a loop, since a chain of failed cleanups can be as long as scopes are deep.
void ErrorNote::release() noexcept {
  for (LaterErrors* next = later_->owners.drop() ? later_ : nullptr; next;) {
    const std::unique_ptr<LaterErrors> unowned(std::exchange(next, next->next_to_delete));
    for (auto& [error, note] : unowned->notes) {
      LaterErrors* const inner = std::exchange(note.later_, nullptr);
      if (inner && inner->owners.drop()) inner->next_to_delete = std::exchange(next, inner);
    }
  }
}

LaterErrors& ErrorNote::for_change() {
  if (!later_ || !later_->owners.is_sole()) {
    ErrorNote own;
    own.later_ = later_ ? new LaterErrors(*later_) : new LaterErrors;
    *this = std::move(own);
  }
  return *later_;
}

void ErrorNote::add(const std::exception_ptr& first, const std::exception_ptr& later,
                    ErrorNote& its_note) noexcept try {
  if (later != first) {
    ErrorNote& place = for_change().include(later);
    if (!its_note.empty()) std::swap(place.later_, its_note.later_);
  } else if (empty()) {
    *this = its_note;
  } else if (!its_note.empty() && its_note.later_ != later_) {
    for (const std::exception_ptr& error : its_note.errors()) {
      ErrorNote& place = for_change().include(error);
      if (place.empty()) place = its_note.later_->notes.find(error)->second;
    }
  }
} catch (const std::bad_alloc&) {
  // The first error still gets through.
}

const std::vector<std::exception_ptr>& ErrorNote::errors() const noexcept { return later_->errors; }

const ErrorNote* ErrorNote::find(const std::exception_ptr& error) const {
  for (std::vector<const LaterErrors*> pending{later_}; !pending.empty();) {
    const LaterErrors* const later = pending.back();
    pending.pop_back();
    if (const auto entry = later->notes.find(error); entry != later->notes.end()) {
      return &entry->second;
    }
    for (const auto& [other, note] : later->notes) {
      if (!note.empty()) pending.push_back(note.later_);
    }
  }
  return nullptr;
}

ErrorNote ErrorNote::of(const std::exception_ptr& error) noexcept {
  const ErrorsOfCaller errors(Activation::running_here());
  const RecentErrors* const recent = errors.existing();
  return recent ? recent->note_of(error) : ErrorNote();
}

void ErrorNote::show(const std::exception_ptr& error) const noexcept try {
  ErrorsOfCaller errors(Activation::running_here());
  if (!empty() || errors.existing()) errors.make().set(error, *this);
} catch (const std::bad_alloc&) {
  // As in add().
}

void ErrorNote::show_again(const std::exception_ptr& error) const noexcept {
  {
    const ErrorsOfCaller errors(Activation::running_here());
    if (errors.existing() && errors.existing()->has_been_shown(error, *this)) return;
  }
  show(error);
}

bool RecentErrors::has_been_shown(const std::exception_ptr& error,
                                  const ErrorNote& note) const noexcept {
  const auto entry = std::ranges::find(entries_, error, &Entry::error);
  return entry != entries_.end() && entry->shown == note;
}

ErrorNote RecentErrors::note_of(const std::exception_ptr& error) const noexcept {
  const auto entry = std::ranges::find(entries_, error, &Entry::error);
  return entry == entries_.end() ? ErrorNote() : entry->note;
}

const ErrorNote* RecentErrors::search(const std::exception_ptr& error) const {
  // Newest first, since a shared error may be in the notes of earlier failures too.
  for (std::size_t left = entries_.size(); left > 0; --left) {
    const Entry& entry = entries_[left - 1];
    if (entry.error == error) return &entry.note;
    if (const ErrorNote* inner = entry.note.find(error)) return inner;
  }
  return nullptr;
}

RecentErrors::Entry RecentErrors::take(const std::exception_ptr& error) {
  const auto entry = std::ranges::find(entries_, error, &Entry::error);
  if (entry == entries_.end()) return {error, {}, {}};
  Entry taken = std::move(*entry);
  entries_.erase(entry);
  return taken;
}

// What these two forget is destroyed last, since an error's destructor is users' code.
void RecentErrors::set(const std::exception_ptr& error, const ErrorNote& note) {
  const Entry replaced = take(error);
  if (note.empty()) return;
  const Entry oldest = take(entries_.size() == most_recent_errors ? entries_[0].error : nullptr);
  entries_.push_back({error, note, note});
}

void RecentErrors::add(const std::exception_ptr& first, const std::exception_ptr& later) {
  ErrorNote its_note = note_of(later);
  Entry entry = take(first);
  const Entry oldest = take(entries_.size() == most_recent_errors ? entries_[0].error : nullptr);
  entry.note.add(first, later, its_note);
  if (!entry.note.empty()) entries_.push_back(std::move(entry));
}

// A scope acts for its caller, which holds still meanwhile.
ErrorNote search_note(const std::exception_ptr& error) {
  const Coroutine* holder = Activation::running_here();
  const ErrorsOfCaller own(Activation::running_here());
  for (const RecentErrors* recent = own.existing();; recent = holder->recent_errors()) {
    if (const ErrorNote* note = recent ? recent->search(error) : nullptr) return *note;
    holder = holder ? holder->scope_caller() : nullptr;
    if (!holder) return {};
  }
}

}  // namespace detail

void add_suppressed(const std::exception_ptr& first, const std::exception_ptr& later) noexcept try {
  if (!first || !later || first == later) return;
  detail::ErrorsOfCaller(detail::Activation::running_here()).make().add(first, later);
} catch (const std::bad_alloc&) {
  // The first error still gets through.
}

std::vector<std::exception_ptr> suppressed_errors(const std::exception_ptr& error) {
  const detail::ErrorNote note = detail::search_note(error);
  return note.empty() ? std::vector<std::exception_ptr>() : note.errors();
}

}  // namespace galpi

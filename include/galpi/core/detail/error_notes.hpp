#pragma once

#include <exception>
#include <utility>
#include <vector>

#include <galpi/platform/compiler.hpp>

// An exception may be shared by many jobs, so the errors that came after it are not kept with it.
// They travel beside it in a note: in a job, in a Result, and among the recent errors of whoever
// has received it, where suppressed_errors() looks.

namespace galpi::detail {

class LaterErrors;

/// The errors that are suppressed by one error, each with a note of its own. Copies are cheap, and
/// do not see each other's changes.
class GALPI_API ErrorNote {
 public:
  ErrorNote() noexcept = default;
  ErrorNote(const ErrorNote& other) noexcept;
  ErrorNote(ErrorNote&& other) noexcept : later_(std::exchange(other.later_, nullptr)) {}
  ErrorNote& operator=(ErrorNote other) noexcept {
    std::swap(later_, other.later_);
    return *this;
  }
  ~ErrorNote() {
    if (later_) release();
  }

  /// What the calling coroutine, or else thread, knows of `error`.
  [[nodiscard]] static ErrorNote of(const std::exception_ptr& error) noexcept;

  /// Makes this what the calling coroutine, or else thread, knows of `error`.
  void show(const std::exception_ptr& error) const noexcept;
  /// The same, but keeps what add_suppressed() has added since this very note was shown.
  void show_again(const std::exception_ptr& error) const noexcept;

  /// Adds `later` and its note to this, the note of `first`. Without memory, it drops them.
  /// `its_note` may be given the note that it replaces, so no error is destroyed in here.
  void add(const std::exception_ptr& first, const std::exception_ptr& later,
           ErrorNote& its_note) noexcept;

  [[nodiscard]] bool empty() const noexcept { return !later_; }
  bool operator==(const ErrorNote&) const = default;

  // These two are for a note that is not empty.

  /// Oldest first.
  [[nodiscard]] const std::vector<std::exception_ptr>& errors() const noexcept;

  /// The note of one of the errors in this, however deep, or null.
  [[nodiscard]] const ErrorNote* find(const std::exception_ptr& error) const;

 private:
  void release() noexcept;
  LaterErrors& for_change();

  LaterErrors* later_ = nullptr;
};

/// The last few errors with a note that one coroutine or thread has received.
class GALPI_API RecentErrors {
 public:
  [[nodiscard]] ErrorNote note_of(const std::exception_ptr& error) const noexcept;
  /// The same, for an error that may be inside one of the notes.
  [[nodiscard]] const ErrorNote* search(const std::exception_ptr& error) const;
  void set(const std::exception_ptr& error, const ErrorNote& note);
  void add(const std::exception_ptr& first, const std::exception_ptr& later);
  [[nodiscard]] bool has_been_shown(const std::exception_ptr& error,
                                    const ErrorNote& note) const noexcept;

 private:
  struct Entry {
    std::exception_ptr error;
    ErrorNote note;
    ErrorNote shown;  // The note before add().
  };

  Entry take(const std::exception_ptr& error);

  std::vector<Entry> entries_;  // Oldest first.
};

/// What suppressed_errors(error) goes by.
[[nodiscard]] GALPI_API ErrorNote search_note(const std::exception_ptr& error);

}  // namespace galpi::detail

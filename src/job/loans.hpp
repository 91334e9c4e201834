#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <vector>

#include <galpi/core/waiter.hpp>
#include <galpi/job/detail/job_node.hpp>

namespace galpi::detail {

// The unfinished children that one coroutine's frames have launched, and that may use their locals.
//
// Loans are numbered in order. Each lending frame knows the first number since it began, so its
// loans, and those that its finished callees have passed to it, are the last in the list.
//
// The coroutine's thread calls every member. A child's thread ends its loan under lock_, before the
// child leaves its parent, so the child and its ancestors are alive while the loan is in the list.
class Loans final : public Waiter, public Pooled {
 public:
  explicit Loans(const JobNode& lender) noexcept : lender_(&lender) {}

  void retain() noexcept { owners_.add(); }
  void release() noexcept {
    if (owners_.drop()) delete this;
  }

  /// `frame` is the innermost.
  void add(Frame& frame, JobNode& child);
  void pass_to_caller(const Frame& ending) noexcept;

  void keep_children_held() noexcept;

  /// Whether `frame` has lent to a child of `parent` whose handle is held.
  [[nodiscard]] bool has_held_child(const Frame& frame, const JobNode& parent) noexcept;

  /// Begins a wait for the borrowers of `frame` that are held and cancelled, or returns false if
  /// there are none. The others are forgotten if `is_final`.
  [[nodiscard]] bool begin_wait(Frame& frame, bool is_final) noexcept;

  // What the frame was about to get when the wait began, if that was an error.
  bool resumes_afterwards = false;
  std::exception_ptr error;

 private:
  struct Loan final : JobListener, ListLink<Loan>, Pooled {
    Loan(Loans& of, JobNode& to) noexcept : loans(Ref<Loans>::share(&of)), child(to) {}
    void on_job_event(HeldLock& lock) noexcept override;
    [[nodiscard]] const JobNode* lender() const noexcept override { return loans->lender_; }
    [[nodiscard]] const Waiter* lenders_wait() const noexcept override;

    Ref<Loans> loans;
    JobNode& child;
    std::uint64_t number = 0;
    bool is_awaited = false;
  };
  struct Lender {
    const Frame* frame;
    std::uint64_t first_loan;
  };

  [[nodiscard]] std::uint64_t first_loan_of(const Frame& frame) const noexcept;
  void end(Loan& loan) noexcept;
  [[nodiscard]] std::string describe() const override;

  RefCount owners_;
  const JobNode* lender_;
  std::uint64_t next_number_ = 0;
  std::uint64_t first_not_kept_ = 0;
  std::vector<Lender> lenders_;  // Outermost first.

  SpinLock lock_;
  IntrusiveList<Loan> open_;
  std::size_t awaited_ = 0;
};

}  // namespace galpi::detail

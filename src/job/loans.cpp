// Keeping a cancelled frame alive for the children that may use its locals.

#include "loans.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "blocking.hpp"
#include "job_extras.hpp"

namespace galpi::detail {
namespace {

bool unwinds_to_the_end(const Frame* frame) noexcept {
  while (frame && !frame->is_boundary()) frame = frame->caller();
  return !frame;
}

}  // namespace

void Loans::add(Frame& frame, JobNode& child) {
  if (lenders_.empty() || lenders_.back().frame != &frame) {
    lenders_.push_back({&frame, next_number_});
    frame.set_lender();
  }
  auto* const loan = new Loan(*this, child);
  loan->number = next_number_++;
  lock_.lock();
  open_.push_back(*loan);
  lock_.unlock();
  if (!child.add_listener(*loan, JobEvent::completion)) end(*loan);
}

void Loans::pass_to_caller(const Frame& ending) noexcept {
  const Lender passed = lenders_.back();
  lenders_.pop_back();
  Frame* const caller = ending.caller();
  if (!caller || caller->is_lender()) return;
  lenders_.push_back({caller, passed.first_loan});
  caller->set_lender();
}

std::uint64_t Loans::first_loan_of(const Frame& frame) const noexcept {
  return frame.is_lender() ? lenders_.back().first_loan : next_number_;
}

bool Loans::has_held_child(const Frame& frame, const JobNode& parent) noexcept {
  const std::uint64_t first = first_loan_of(frame);
  const std::lock_guard lock(lock_);
  for (Loan* loan = open_.back(); loan && loan->number >= first; loan = open_.before(*loan)) {
    if (loan->child.parent() == &parent && loan->child.has_launch_handle()) return true;
  }
  return false;
}

void Loans::keep_children_held() noexcept {
  const std::lock_guard lock(lock_);
  const std::uint64_t first = std::exchange(first_not_kept_, next_number_);
  for (Loan* loan = open_.back(); loan && loan->number >= first; loan = open_.before(*loan)) {
    loan->child.keep_launch_handle();
  }
}

bool Loans::begin_wait(Frame& frame, bool is_final) noexcept {
  bind(Caller(frame));
  const std::uint64_t first = first_loan_of(frame);
  const std::lock_guard lock(lock_);
  for (Loan* loan = open_.back(); loan && loan->number >= first;) {
    Loan& each = *std::exchange(loan, open_.before(*loan));
    each.is_awaited = each.child.has_launch_handle() && each.child.is_being_cancelled();
    if (each.is_awaited) ++awaited_;
    if (each.is_awaited || is_final) open_.remove(each);
  }
  return awaited_ != 0;
}

void Loans::Loan::on_job_event(HeldLock& lock) noexcept {
  lock.release();
  loans->end(*this);
}

const Waiter* Loans::Loan::lenders_wait() const noexcept {
  const std::lock_guard lock(loans->lock_);
  return is_awaited ? loans.get() : nullptr;
}

void Loans::end(Loan& loan) noexcept {
  const std::unique_ptr<Loan> ended(&loan);
  lock_.lock();
  if (loan.ListLink<Loan>::is_linked()) open_.remove(loan);
  const bool is_last = loan.is_awaited && --awaited_ == 0;
  lock_.unlock();
  if (is_last && claim()) commit(Resumption::cancelled);
}

std::string Loans::describe() const { return "cancelled children that may use its locals"; }

Loans& JobNode::loans() {
  Ref<Loans>& loans = extras().loans;
  if (loans) return *loans;
  loans = Ref<Loans>::adopt(new Loans(*this));
  const std::lock_guard lock(lock_);
  set_flag(has_launched);
  return *loans;
}

void JobNode::borrow_from(JobNode& launcher, JobNode& parent) noexcept try {
  if (&launcher != &parent) notice_dependency(*this);
  launcher.loans().add(*launcher.innermost_frame(), *this);
} catch (const std::bad_alloc&) {
  set_step(Step::start_checked);
  fail({std::current_exception(), {}});
}

void JobNode::pass_loans_to_caller(const Frame& ending) noexcept {
  existing_extras()->loans->pass_to_caller(ending);
}

void JobNode::keep_children_held() noexcept {
  const JobExtras* const existing = existing_extras();
  if (existing && existing->loans) existing->loans->keep_children_held();
  const std::lock_guard lock(lock_);
  if (has(kept_children)) return;
  set(kept_children);
  for (JobNode* child = children_.front(); child; child = children_.after(*child)) {
    child->keep_launch_handle();
  }
}

bool JobNode::end_loans_from(std::span<const JobNode* const> sorted_lenders) noexcept {
  const auto is_meant = [&](JobListener& listener) {
    return std::ranges::binary_search(sorted_lenders, listener.lender());
  };
  for (bool has_ended_any = false;; has_ended_any = true) {
    HeldLock lock(lock_);
    JobListener* loan = listeners_.front();
    while (loan && !is_meant(*loan)) loan = listeners_.after(*loan);
    if (!loan) return has_ended_any;
    listeners_.remove(*loan);
    loan->on_job_event(lock);
  }
}

// For the body's own frame.
void JobNode::lend_to_held_children() {
  std::vector<Ref<JobNode>> held;
  look_inside([&](const IntrusiveList<JobNode>& all) {
    for (JobNode* child = all.front(); child; child = all.after(*child)) {
      if (child->has_launch_handle() && !child->is_completed())
        held.push_back(Ref<JobNode>::share(child));
    }
  });
  for (const Ref<JobNode>& child : held) loans().add(*innermost_frame(), *child);
}

Step JobNode::wait_for_borrowers(Step step) noexcept {
  Frame& frame = *innermost_frame();
  if (frame.is_lender() && std::exchange(loans().resumes_afterwards, false)) {
    if (loans().error) set_error(std::exchange(loans().error, nullptr));
    return Step::resume;
  }
  if (frame.is_lender() && wait_for_loans(step)) return Step::park;
  if (frame.caller()) return step;
  try {
    lend_to_held_children();
  } catch (const std::bad_alloc&) {
    cancel();
    return Step::yield;  // Once the children have ended, this needs no memory.
  }
  return frame.is_lender() && wait_for_loans(step) ? Step::park : step;
}

// Returns false if there is nothing to wait for.
bool JobNode::wait_for_loans(Step afterwards) noexcept {
  Frame& frame = *innermost_frame();
  Loans& own = loans();
  // The end of the body would cancel the children, but too late.
  if (!is_cancelling() && own.has_held_child(frame, *this) && unwinds_to_the_end(&frame)) cancel();
  if (!own.begin_wait(frame, is_cancelling())) return false;
  own.resumes_afterwards = afterwards == Step::resume;
  if (has_error()) own.error = take_error();
  return own.wait(WaitMode::uninterruptible);
}

}  // namespace galpi::detail

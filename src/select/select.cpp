#include <galpi/select/select.hpp>

#include <utility>

#include <galpi/core/errors.hpp>
#include <galpi/core/random.hpp>
#include <galpi/core/unhandled.hpp>

namespace galpi {

bool Clause::claim() noexcept {
  if (!selection_->claim()) return false;
  selection_->winner_ = this;
  return true;
}

// Even an error counts as a success here, and is lost to prompt cancellation, as in Kotlin.
void Clause::commit() noexcept { selection_->commit(); }

namespace detail {

bool Selection::suspend(Caller caller) {
  if (clauses_.empty()) throw Misuse("a select with no cases would wait for ever");
  for (std::size_t left = clauses_.size(); bias_ == Bias::none && left > 1; --left) {
    std::swap(clauses_[left - 1], clauses_[thread_random() % left]);
  }
  Entry entry = Entry::again;
  try {
    while ((entry = enter_all(caller)) == Entry::again) withdraw_all();
  } catch (...) {
    // If another thread has won meanwhile, its clause has taken effect, and must be seen through.
    if (!claim()) {
      report_unhandled_error({current_error(), caller.context(), {}});
      return wait();
    }
    finish();
    throw;
  }
  if (entry == Entry::registered || entry == Entry::beaten) return wait();
  if (entry == Entry::won_checked && caller.is_cancelled()) {
    on_lost();
    return caller.unwind();
  }
  if (!caller.spend_budget()) return false;
  withdraw_all();
  return caller.yield(*this);
}

// Meeting another select takes two claims, and a claim cannot be undone. So a clause claims its own
// select first, and if the partner then turns out to be gone, the select begins a new wait.
Clause::Entry Selection::enter_all(Caller caller) {
  winner_ = nullptr;
  bind(caller);
  for (Clause* clause : clauses_) {
    clause->selection_ = this;
    if (const Entry entry = clause->enter(caller); entry != Entry::registered) return entry;
    clause->is_registered_ = clause->was_registered_ = true;
  }
  return Entry::registered;
}

Clause* Selection::resume() noexcept {
  finish();
  return winner_;
}

void Selection::withdraw_all() noexcept {
  for (Clause* clause : clauses_) {
    if (std::exchange(clause->is_registered_, false)) clause->withdraw();
  }
}

void Selection::finish() noexcept {
  withdraw_all();
  for (Clause* clause : clauses_) {
    if (clause->was_registered_ && clause != winner_) clause->on_passed_over();
  }
}

void Selection::on_cancel() noexcept {
  finish();
  commit(Resumption::cancelled);
}

void Selection::on_lost() noexcept {
  finish();
  winner_->on_lost();
}

std::string Selection::describe() const {
  constexpr std::size_t most_described = 5;
  std::string text = "a select of ";
  for (std::size_t index = 0; index < clauses_.size(); ++index) {
    if (index == most_described) {
      return text + " or " + std::to_string(clauses_.size() - index) + " more";
    }
    text += index == 0 ? "" : " or ";
    text += clauses_[index]->describe();
  }
  return text;
}

}  // namespace detail
}  // namespace galpi

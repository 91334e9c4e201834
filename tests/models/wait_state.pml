/* The park-and-wake protocol: core/detail/wait_state.hpp, with Coroutine::park(),
 * Coroutine::interrupt(), Waiter::claim() and Waiter::commit(). Names are as there.
 *
 * One coroutine waits again and again. Each wait has any mode and two sources, which may never act.
 * Meanwhile its job may be cancelled, and dumps read it. Every load and every compare-and-swap is a
 * step of its own. Locals are zeroed once they are dead, which keeps the states few. */

#define SOURCES 2

#define EPOCH 1
#define PARKED 2
#define CANCELLABLE 4
#define INTERRUPTED 8
#define HANDOFF 16
#define PINNED 32

#define has(word, bit) (((word) & (bit)) != 0)
#define is_in(word) (has(word, EPOCH) == wait_epoch)
#define claimed(word) (((word) ^ EPOCH) & ~(PARKED | CANCELLABLE))

mtype = { cancellable, cancellable_queued, uninterruptible };

byte bits;

/* The waiter, and its sources. */
bool wait_epoch;
bool owns_coroutine;
mtype mode;
bool is_known_to[SOURCES];
bool is_locked[SOURCES];
bool commit_is_put_off;

/* What the checks need to know. */
bool is_on_thread = true;
bool is_queued;
bool outside_has_stopped;
bool is_cancelled;
bool is_being_read;
bool has_winner;
bool is_committed;

#define one_claim_wins (!has_winner)
#define one_thread_has_it (!is_on_thread && !is_queued)
#define it_goes_on_after_the_commit (is_committed)
#define it_holds_still_for_a_dump (!is_being_read)
#define no_wake_up_is_lost (!has_winner)
#define no_cancellation_is_lost (!is_cancelled || mode == uninterruptible)

inline load_expected() {
  seen = bits & ~PINNED
}

/* WaitState::change(), which sets `changed`. `on_success` happens in the same step. */
#ifdef BUG_CHANGE_IGNORES_A_PIN
#define matches_seen ((bits & ~PINNED) == seen)
#else
#define matches_seen (bits == seen)
#endif
#define change(wanted, on_success)                                          \
  if                                                                        \
  :: atomic { matches_seen -> bits = wanted; changed = true; on_success }   \
  :: !matches_seen -> atomic { !has(bits, PINNED); seen = bits; changed = false } \
  fi

inline win() {
  assert(one_claim_wins);
  assert(it_holds_still_for_a_dump);
  has_winner = true
}

inline claim() {
  load_expected();
  do
  :: !changed && is_in(seen) ->
#ifdef BUG_CLAIM_KEEPS_THE_EPOCH
    change(claimed(seen) ^ EPOCH, win())
#else
    change(claimed(seen), win())
#endif
  :: else -> break
  od;
  atomic {
    if :: changed -> owns_coroutine = has(seen, PARKED) :: else fi;
    seen = 0
  }
}

inline hand_off() {
#ifdef BUG_HAND_OFF_IS_NOT_ATOMIC
  is_second = has(bits, HANDOFF);
  bits = bits ^ HANDOFF
#else
  atomic { is_second = has(bits, HANDOFF); bits = bits ^ HANDOFF }
#endif
}

inline commit() {
#ifndef BUG_COMMIT_DELIVERS_LAST
  is_committed = true;
#endif
  if
  :: owns_coroutine -> is_second = true
#ifdef BUG_COMMIT_ALWAYS_DISPATCHES
  :: else -> is_second = true
#else
  :: else -> hand_off()
#endif
  fi;
  atomic {
    if
    :: is_second -> assert(one_thread_has_it); is_queued = true
    :: else
    fi;
    is_second = false
  }
#ifdef BUG_COMMIT_DELIVERS_LAST
  is_committed = true
#endif
}

inline withdraw() {
  atomic { !is_locked[0]; is_known_to[0] = false };
  atomic { !is_locked[1]; is_known_to[1] = false }
}

inline on_cancel() {
  withdraw();
  if
  :: commit()
  :: commit_is_put_off = true
  fi
}

inline leave_thread() {
  is_on_thread = false
}

/* WaitState::park(). It leaves `changed` false if the wait was claimed. */
#ifdef BUG_PARK_IGNORES_AN_INTERRUPT
#define must_cancel false
#else
#define must_cancel (mode != uninterruptible && has(seen, INTERRUPTED))
#endif
inline park() {
  load_expected();
  do
  :: !changed && is_in(seen) ->
    if
    :: must_cancel -> change(claimed(seen), win())
    :: else ->
      change(seen | PARKED | (mode != uninterruptible -> CANCELLABLE : 0), leave_thread())
    fi
  :: else -> break
  od
}

inline hand_off_or_leave() {
  atomic { hand_off(); is_on_thread = is_second; is_second = false }
}

active proctype coroutine() {
  byte seen;
  bool changed, is_second;
  do
  :: atomic {
      wait_epoch = has(bits, EPOCH);
      if :: mode = cancellable :: mode = cancellable_queued :: mode = uninterruptible fi
    }
    atomic { !is_locked[0]; is_known_to[0] = true };
    atomic { !is_locked[1]; is_known_to[1] = true };
    /* A select may claim its own wait, and then does not park. */
    if :: claim() :: skip fi;
    if
    :: atomic { changed -> is_committed = true; changed = false }
    :: else ->
      park();
      if
      :: atomic { !changed -> seen = 0 }; hand_off_or_leave()
      :: atomic { changed && must_cancel -> seen = 0; changed = false };
        if
        :: mode == cancellable_queued -> owns_coroutine = true; leave_thread(); on_cancel()
        :: else -> owns_coroutine = false; on_cancel(); hand_off_or_leave()
        fi
      :: atomic { changed && !must_cancel -> seen = 0; changed = false }
      fi
    fi;
    atomic {
      is_on_thread || is_queued;
      is_on_thread = true;
      is_queued = false;
      assert(it_goes_on_after_the_commit)
    }
    withdraw();
    atomic { mode = 0; has_winner = false; is_committed = false; owns_coroutine = false }
  od
}

proctype source(byte index) {
  byte seen;
  bool changed, is_second;
  do
  :: atomic { is_known_to[index] && !outside_has_stopped -> is_known_to[index] = false; is_locked[index] = true };
    claim();
    is_locked[index] = false;
    if :: changed -> changed = false; commit() :: else fi
  od
}

active proctype late_committer() {
  bool is_second;
  do
  :: atomic { commit_is_put_off -> commit_is_put_off = false }; commit()
  od
}

inline note_interrupt() {
  is_cancelled = true;
  if :: has(seen, CANCELLABLE) -> win() :: else fi
}

active proctype canceller() {
  byte seen;
  bool changed, is_second;
  atomic { !outside_has_stopped; load_expected() };
  do
  :: !changed ->
    change((has(seen, CANCELLABLE) -> claimed(seen) : seen) | INTERRUPTED, note_interrupt())
  :: else -> break
  od;
  if
  :: atomic { has(seen, CANCELLABLE) -> seen = 0; owns_coroutine = true }; on_cancel()
  :: atomic { !has(seen, CANCELLABLE) -> seen = 0 }
  fi
}

/* A pin that fails has changed nothing, so only the one that succeeds is a step. */
active proctype dump() {
  do
  :: atomic {
      has(bits, PARKED) && !outside_has_stopped ->
      bits = bits | PINNED;
      assert(one_thread_has_it);
      is_being_read = true
    }
    atomic { is_being_read = false; bits = bits ^ PINNED }
  od
}

init {
  atomic { run source(0); run source(1) };
  outside_has_stopped = true;
  timeout; /* Nobody can take another step. */
  assert(no_wake_up_is_lost);
  assert(no_cancellation_is_lost)
}

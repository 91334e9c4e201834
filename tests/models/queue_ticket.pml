/* The race for a queued coroutine's turn: QueueTicket in core/detail/coroutine.hpp, with
 * Coroutine::run(), JobNode::take_turn() and JobNode::dispatch_watched(). Names are as there.
 *
 * One job is dispatched any number of times, and then completes. Two threads of its executor and
 * two blocked threads compete for each turn. A blocked thread may stop at any time. */

mtype = { none, queued, stale };

mtype ticket = none;
bool is_watched;
bool is_locked;
byte entries; /* In the executor's queue. */
byte shares = 1;

/* What the checks need to know. */
bool is_parked = true;
bool is_running;
bool wants_turn;

#define one_turn_for_each_dispatch (wants_turn && !is_running)
#define it_is_alive (shares > 0)
#define no_turn_is_lost (!wants_turn)
#define no_share_is_left (shares == 0)

inline lock() { atomic { !is_locked -> is_locked = true } }
inline release() { atomic { assert(it_is_alive); shares-- } }

inline run_turn() {
  atomic { assert(one_turn_for_each_dispatch); wants_turn = false; is_running = true };
  if
  :: atomic { is_running = false; is_parked = true }
  :: is_running = false; release()
  fi
}

inline enqueue() {
  ticket = queued;
  entries++
}

inline dispatch_watched() {
  shares++;
  if
#ifndef BUG_A_STALE_TICKET_IS_NOT_RENEWED
#ifdef BUG_RENEWING_IS_NOT_ATOMIC
  :: ticket == stale -> ticket = queued; release()
#else
  :: atomic { ticket == stale -> ticket = queued }; release()
#endif
#endif
  :: else -> enqueue()
  fi;
  lock();
  if
#ifdef BUG_THE_WATCH_ENDS_WHILE_STALE
  :: is_watched = false
#else
  :: ticket != stale -> is_watched = false
#endif
  :: skip /* Some watch is still open. */
  fi;
  is_locked = false;
  release()
}

active [2] proctype waker() {
  do
  :: atomic { is_parked -> is_parked = false; wants_turn = true };
    if
    :: is_watched -> dispatch_watched()
    :: else -> enqueue()
    fi
  od
}

active [2] proctype executor() {
  mtype seen;
  do
  :: atomic { entries > 0 -> entries-- };
    atomic { assert(it_is_alive); seen = ticket; ticket = none };
    if
#ifdef BUG_RUN_IGNORES_THE_TICKET
    :: seen == stale -> run_turn()
#elif defined(BUG_A_STALE_ENTRY_KEEPS_ITS_SHARE)
    :: seen == stale
#else
    :: seen == stale -> release()
#endif
    :: else -> run_turn()
    fi;
    seen = 0
  od
}

active [2] proctype blocked_thread() {
  bool is_taken;
  do
  :: atomic { ticket == queued -> shares++ }; /* Its news holds the job. */
#ifndef BUG_THE_QUEUE_GETS_NO_SHARE
    shares++;
#endif
    lock();
    atomic {
      is_taken = (ticket == queued);
      if :: is_taken -> ticket = stale :: else fi
    };
    if :: is_taken -> is_watched = true :: else fi;
    is_locked = false;
    if
    :: is_taken -> is_taken = false; run_turn()
#ifdef BUG_THE_QUEUE_GETS_NO_SHARE
    :: else
#else
    :: else -> release()
#endif
    fi;
    release()
  :: break
  od
}

init {
  timeout; /* Nobody can take another step. */
  assert(no_turn_is_lost);
  assert(no_share_is_left)
}

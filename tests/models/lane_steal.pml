/* The hand-over of a when_all's children from its lane to a thief: job/detail/lane.hpp, with
 * GroupCall::run(), Lane::leave_chain() and StealJob::steal(). Names are as there.
 *
 * One inner lane runs two groups in a row, so its scope may be used again. Any child may fail, or
 * wait until its last sibling has begun. Two threads run steal jobs. A stolen lane only runs its
 * children, since it is the same protocol again. */

#define CHILDREN 3
#define GROUPS 2

byte first, end; /* unclaimed_, which is one word. */
bool has_steal_job;
bool is_chain_locked;
byte steal_jobs; /* In the dispatcher's queue. */
byte stolen_lanes; /* Under the scope. */
byte group; /* 0 while the scope is idle, or gone. */

/* What the checks need to know. */
bool has_begun[CHILDREN];
bool has_failed;
bool is_done;

#define each_child_begins_once (!has_begun[index])
#define the_caller_still_waits (group != 0)
#define every_child_has_begun (has_failed || (has_begun[0] && has_begun[1] && has_begun[2]))
#define no_child_is_forgotten (is_done)

inline lock() { atomic { !is_chain_locked -> is_chain_locked = true } }

inline begin_child() {
  atomic { assert(the_caller_still_waits); assert(each_child_begins_once); has_begun[index] = true }
}

inline queue_steal_job() {
  atomic { if :: !has_steal_job -> has_steal_job = true; steal_jobs++ :: else fi }
}

inline publish() {
#ifdef BUG_THE_FLAG_IS_READ_FIRST
  /* As if the store were not sequentially consistent. */
  seen = has_steal_job;
  atomic { first = 1; end = CHILDREN };
#else
  atomic { first = 1; end = CHILDREN };
  seen = has_steal_job;
#endif
  if :: !seen -> queue_steal_job() :: else fi
}

inline claim() {
#ifdef BUG_A_CLAIM_IS_NOT_ATOMIC
  atomic { index = first; seen_end = end };
  first = index + 1
#else
  atomic { index = first; seen_end = end; first++ }
#endif
}

/* It claims one more child, as part of a batch, and gives that back. */
inline claim_and_give_back() {
  atomic { seen = (first < end); if :: seen -> first++ :: else fi };
  if
  :: seen ->
    first--;
#ifndef BUG_GIVING_BACK_QUEUES_NO_JOB
    if :: !has_steal_job -> queue_steal_job() :: else fi
#endif
  :: else
  fi
}

inline leave_chain() {
  atomic { first = 0; end = 0 };
#ifndef BUG_THE_LANE_ENDS_WITHOUT_THE_LOCK
  lock();
  is_chain_locked = false;
#endif
  stolen_lanes == 0 /* The scope completes. */
}

active proctype lane() {
  byte index, seen_end, groups_run;
  bool seen;
  do
  :: groups_run < GROUPS ->
    atomic {
      groups_run++; group = groups_run; index = 0; has_failed = false;
      has_begun[0] = false; has_begun[1] = false; has_begun[2] = false
    };
    publish();
    do
    :: begin_child();
      if :: claim_and_give_back() :: skip fi;
      if
      :: has_failed = true; leave_chain(); break
      :: index < CHILDREN - 1 -> has_begun[CHILDREN - 1]
      :: skip
      fi;
      if :: index == CHILDREN - 1 -> break :: else fi;
      claim();
      if
      :: index < seen_end
#ifdef BUG_A_STEAL_GOES_UNNOTICED
      :: else -> break
#else
      :: index >= seen_end && seen_end == CHILDREN -> break
      :: index >= seen_end && seen_end < CHILDREN -> leave_chain(); break
#endif
      fi
    od;
    atomic { assert(every_child_has_begun); group = 0 }
  :: else -> break
  od;
  is_done = true
}

active [2] proctype thief() {
  byte index, loot_end;
  bool has_more;
  do
  :: atomic { steal_jobs > 0 -> steal_jobs-- };
    lock();
    atomic {
      if
      :: first < end -> loot_end = end; end = first; index = end
      :: first < end -> loot_end = end; end = first + (end - first) / 2; index = end
      :: else -> loot_end = 0; index = 0
      fi
    };
    if
    :: index < loot_end -> atomic { assert(the_caller_still_waits); stolen_lanes++ }
    :: else
    fi;
    is_chain_locked = false;
    lock();
#ifdef BUG_THE_FLAG_IS_CLEARED_LAST
    has_more = (first < end);
    has_steal_job = false;
#else
    has_steal_job = false;
    has_more = (first < end);
#endif
    is_chain_locked = false;
    if :: has_more -> has_more = false; queue_steal_job() :: else fi;
    if
    :: index < loot_end ->
      do :: index < loot_end -> begin_child(); index++ :: else -> break od;
      atomic { stolen_lanes--; index = 0; loot_end = 0 }
    :: else
    fi
  od
}

init {
  timeout; /* Nobody can take another step. */
  assert(no_child_is_forgotten)
}

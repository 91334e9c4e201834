/* Who sleeps and who wakes in a pool: src/dispatch/stealing_pool.cpp, worker.cpp and
 * worker_order.cpp. Names are as there.
 *
 * TASKS pieces of work come from outside or from each other, by every route. A running one may
 * never return, or may make a blocking call that runs the worker's loop for ever. The pool may be
 * closed at any time.
 *
 * Each access to the counts is a step of its own. Choices of policy are left open, so that every
 * policy is covered: which queue is served, which sleeper is woken, how much is stolen, and whether
 * a search sees anything at all. A worker that fires a timer dispatches as outside() does. */

#ifndef WORKERS
#define WORKERS 2
#endif
#ifndef TASKS
#define TASKS 3
#endif
#define NOBODY WORKERS

mtype = { none, some_woken, urgent };

byte searching;
byte sleeping;
bool is_watched;

/* Under the pool's mutex. */
bool mutex;
byte shared;
bool is_sleeper[WORKERS];
bool has_exited[WORKERS];
byte watcher = NOBODY;
byte live_workers = WORKERS;
bool workers_may_exit;

/* Under each worker's lock. */
bool is_locked[WORKERS];
byte started[WORKERS];
byte woken[WORKERS];
byte pinned[WORKERS];

byte tasks_left = TASKS;
bool is_stuck[WORKERS];
bool is_blocked[WORKERS];

inline lock_mutex() {
  atomic { !mutex; mutex = true }
}

inline wants_waking(is_urgent) {
  wakes = sleeping != 0;
  if :: atomic { wakes -> wakes = searching == 0 } :: else fi;
  if :: atomic { wakes && !is_urgent -> wakes = !is_watched } :: else fi
}

inline wake(sleeper) {
#ifndef BUG_WOKEN_WORKER_IS_NOT_COUNTED
  searching++;
#endif
  atomic { sleeping--; is_sleeper[sleeper] = false };
  atomic {
    if
    :: watcher == sleeper -> watcher = NOBODY; is_watched = false
    :: else
    fi
  }
}

#define a_sleeper_is_there (sleeping != 0)
inline wake_any() {
  atomic {
    assert(a_sleeper_is_there);
    if
    :: is_sleeper[0] -> other = 0
    :: is_sleeper[1] -> other = 1
#if WORKERS > 2
    :: is_sleeper[2] -> other = 2
#endif
    fi
  }
  wake(other);
  other = 0
}

inline wake_if_wanted(is_urgent) {
  wants_waking(is_urgent);
  if :: atomic { wakes -> wakes = false }; wake_any() :: else fi
}

inline wake_one() {
  lock_mutex();
  wake_if_wanted(true);
  mutex = false
}

/* The end of Worker::push() and Worker::keep(). */
inline unlock_and_wake(is_urgent) {
  wants_waking(is_urgent);
  is_locked[me] = false;
  if :: atomic { wakes -> wakes = false }; wake_one() :: else fi
}

/* A lively pool may be watched with nothing queued; that only adds a watcher, and is left out. */
inline survey() {
  backlog = (shared != 0 -> urgent : none);
  do
  :: atomic {
      other < WORKERS && backlog != urgent && !is_locked[other] ->
      backlog = (started[other] != 0 -> urgent : (woken[other] != 0 -> some_woken : backlog));
      other++
    }
  :: atomic { other == WORKERS || backlog == urgent -> other = 0; break }
  od
}

inline stop_searching() {
  atomic { searching--; wakes = searching == 0 };
#ifdef BUG_LAST_SEARCHER_JUST_LEAVES
  wakes = false;
#endif
  if :: atomic { wakes -> wakes = sleeping != 0 } :: else fi;
  if
  :: atomic { wakes -> wakes = false };
    lock_mutex();
    survey();
    if :: backlog != none -> wake_if_wanted(backlog == urgent) :: else fi;
    atomic { backlog = 0; mutex = false }
  :: else
  fi
}

inline count_as_sleeper() {
  atomic { is_sleeper[me] = true; sleeping++ };
  searching--
}

inline sleep() {
  lock_mutex();
  if
#ifdef BUG_SLEEP_IGNORES_PINNED_WORK
  :: shared != 0
#else
  :: shared != 0 || pinned[me] != 0
#endif
  :: else ->
    if
    :: workers_may_exit && !is_blocked[me] ->
      atomic { searching--; has_exited[me] = true; live_workers-- };
      if :: sleeping != 0 -> wake_any() :: else fi;
      mutex = false;
      goto gone
    :: else ->
#ifdef BUG_SURVEY_COMES_BEFORE_THE_COUNTS
      survey();
      count_as_sleeper();
#else
      count_as_sleeper();
      survey();
#endif
      if
      :: backlog == urgent -> wake(me)
#ifndef BUG_NOBODY_WATCHES
      :: backlog == some_woken && watcher == NOBODY ->
        atomic { watcher = me; is_watched = true; backlog = 0; mutex = false };
        lock_mutex(); /* It is woken, or its time is up. */
        if :: is_sleeper[me] -> wake(me) :: else fi
#endif
      :: else ->
        atomic { backlog = 0; mutex = false };
        atomic { !is_sleeper[me] && !mutex; mutex = true }
      fi
    fi
  fi;
  atomic { backlog = 0; mutex = false }
}

/* Takes one from `from` to run, and perhaps a second to keep in `into`. */
inline take(from, into) {
  from--;
  found = true;
  if :: from != 0 -> from--; loot = into :: skip fi
}

inline keep() {
  if
  :: atomic {
      loot != 0 ->
      is_locked[me] = true;
      if :: loot == urgent -> started[me]++ :: else -> woken[me]++ fi;
      loot = 0
    }
    unlock_and_wake(true)
  :: else
  fi
}

/* Worker::pop(). Work from outside may be missed, since has_shared_ is read without a lock.
 * A worker may also take one piece from a neighbour without counting as a searcher. */
#define neighbour ((me + 1) % WORKERS)
inline pop() {
  atomic {
    if
    :: started[me] != 0 -> started[me]--; found = true
    :: woken[me] != 0 -> woken[me]--; found = true
    :: pinned[me] != 0 -> pinned[me]--; found = true
    :: shared != 0 && !mutex -> take(shared, some_woken)
    :: !is_locked[neighbour] && started[neighbour] != 0 -> started[neighbour]--; found = true
    :: !is_locked[neighbour] && woken[neighbour] != 0 -> woken[neighbour]--; found = true
    :: started[me] + woken[me] + pinned[me] == 0
    fi
  }
}

inline steal_from(victim) {
  if
  :: started[victim] != 0 -> take(started[victim], urgent)
  :: woken[victim] != 0 -> take(woken[victim], some_woken)
  :: skip
  fi
}

inline search() {
  if
  :: pop()
  :: atomic { !is_locked[(me + 1) % WORKERS] -> steal_from((me + 1) % WORKERS) }
#if WORKERS > 2
  :: atomic { !is_locked[(me + 2) % WORKERS] -> steal_from((me + 2) % WORKERS) }
#endif
  fi;
  keep()
}

inline push(queue, is_urgent) {
#ifdef BUG_COUNTS_ARE_READ_BEFORE_THE_PUSH
  wants_waking(is_urgent);
  queue++;
  if :: atomic { wakes -> wakes = false }; wake_one() :: else fi
#else
  atomic { is_locked[me] = true; queue++ };
  unlock_and_wake(is_urgent)
#endif
}

proctype worker(byte me) {
  bool found, wakes;
  byte other;
  mtype backlog, loot;
  do
  :: pop();
    keep();
    if
    :: !found ->
      searching++;
      do
      :: search();
        if :: found -> break :: else -> sleep() fi
      od;
      stop_searching()
    :: else
    fi;
    found = false;
    do
    :: atomic { tasks_left != 0 -> tasks_left-- };
      if :: push(started[me], true) :: push(woken[me], false) fi
    :: break
#ifdef CLOSES
    :: atomic { is_blocked[me] = true; break }
#endif
    :: atomic { is_stuck[me] = true; goto gone }
    od
  od;
gone:
  false
}

inline pin(target) {
  if
  :: !has_exited[target] ->
    atomic { !is_locked[target]; pinned[target]++ };
    if :: is_sleeper[target] -> wake(target) :: else fi
  :: else
  fi
}

active proctype outside() {
  bool wakes;
  byte other;
  do
  :: atomic { tasks_left != 0 && !mutex -> tasks_left--; mutex = true };
    if
    :: live_workers != 0 -> shared++; wake_if_wanted(true)
    :: pin(0)
    fi;
    mutex = false
#ifdef CLOSES
  :: atomic { !workers_may_exit && !mutex -> workers_may_exit = true; mutex = true };
#ifndef BUG_CLOSE_WAKES_NOBODY
    do :: sleeping != 0 -> wake_any() :: else -> break od;
#endif
    mutex = false
#endif
  :: break
  od
}

#define the_counts_are_right (searching == 0 && sleeping == sleepers && !mutex)
#define no_work_is_forgotten (sleepers == 0 || stealable == 0)
#define no_pinned_work_is_forgotten (pinned[index] == 0 || is_stuck[index])
#define a_closed_pool_ends (!workers_may_exit || !is_sleeper[index] || is_blocked[index])

init {
  byte index, sleepers, stealable;
  atomic {
    for (index : 0 .. WORKERS - 1) { run worker(index) }
  }
  atomic {
    timeout; /* Nobody can take another step, so nobody is watching either. */
    stealable = shared;
    for (index : 0 .. WORKERS - 1) {
      sleepers = sleepers + is_sleeper[index];
      stealable = stealable + started[index] + woken[index];
      assert(no_pinned_work_is_forgotten);
      assert(a_closed_pool_ends)
    }
    assert(the_counts_are_right);
    assert(no_work_is_forgotten)
  }
}

// What the corpus and the generated programs share: types that log all that happens to them, and
// a driver that runs a coroutine to its end, destroys it at each suspension point, and throws from
// each place that may throw.
#pragma once

#include <coroutine>
#include <cstdio>
#include <cstdlib>
#include <utility>

inline int events = 0;
inline int failing_event = -1;
inline std::coroutine_handle<> waiting;

struct Failure {
  int event;
};

inline void may_throw() {
  if (events++ == failing_event) throw Failure{failing_event};
}

inline int note(int value) {
  std::printf("note %d\n", value);
  may_throw();
  return value;
}

inline void say(const char* text) { std::puts(text); }

struct Obj {
  Obj(int n = 0) : id(n) {
    may_throw();
    std::printf("make %d\n", id);
  }
  Obj(const Obj& other) : id(other.get()) { std::printf("copy %d\n", id); }
  Obj(Obj&& other) noexcept : id(other.get()) {
    std::printf("move %d\n", id);
    other.id = -id;
  }
  Obj& operator=(const Obj& other) {
    std::printf("assign %d = %d\n", get(), other.get());
    id = other.id;
    return *this;
  }
  ~Obj() {
    std::printf("drop %d\n", get());
    self = nullptr;
  }
  int get() const {
    if (self != this) std::abort();  // It is dead, or its bytes were copied.
    return id;
  }
  int plus(int n) const { return get() + note(n); }
  explicit operator bool() const { return get() % 2 != 0; }

  int id;
  const Obj* volatile self = this;
};

inline int by_reference(const Obj& a, int b) { return note(a.get() + b); }
inline int by_value(Obj a, int b) { return note(a.get() + b); }
inline int add(int a, int b) { return note(a + b); }
inline const Obj& same(const Obj& a) { return a; }

// Suspends, and gives a T made from a number.
template <class T>
struct Pause {
  Pause(int n) : id(n) {}
  Pause(const Pause&) = delete;
  ~Pause() { std::printf("awaiter %d gone\n", id); }
  bool await_ready() const {
    std::printf("await %d\n", id);
    return id % 7 == 6;
  }
  void await_suspend(std::coroutine_handle<> coroutine) const {
    may_throw();
    waiting = coroutine;
  }
  T await_resume() const {
    std::printf("resume %d\n", id);
    may_throw();
    return T(id);
  }
  int id;
};

inline Pause<int> number(int n) { return n; }
inline Pause<Obj> object(int n) { return n; }
inline Pause<void> tick(int n = 0) { return n; }

// Reads its argument only when it resumes.
struct Peek : Pause<int> {
  explicit Peek(const Obj& seen) : Pause(seen.get()), object(seen) {}
  int await_resume() const { return object.get(); }
  const Obj& object;
};

struct [[nodiscard]] Task {
  struct promise_type {
    struct Final : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };
    ~promise_type() { say("promise gone"); }
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    Final final_suspend() noexcept { return {}; }
    Pause<int> yield_value(const Obj& value) { return value.get(); }
    void return_value(int value) { std::printf("return %d\n", result = value); }
    void unhandled_exception() { say("unhandled"); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    int result = 0;
  };
  using Handle = std::coroutine_handle<promise_type>;

  explicit Task(Handle coroutine) : handle(coroutine) {}
  Task(Task&& other) noexcept : handle(std::exchange(other.handle, {})) {}
  ~Task() {
    if (handle) handle.destroy();
  }
  bool await_ready() const { return false; }
  Handle await_suspend(std::coroutine_handle<> caller) const {
    handle.promise().caller = caller;
    return handle;
  }
  int await_resume() const { return handle.promise().result; }

  Handle handle;
};

// Returns the number of resumptions that it made.
template <class Start>
int run_for(const Start& start, int resumptions, int failure) {
  std::printf("-- %d %d\n", resumptions, failure);
  events = 0;
  failing_event = failure;
  int made = 0;
  try {
    const auto task = start();
    for (waiting = task.handle; waiting && made != resumptions; ++made) {
      std::exchange(waiting, {}).resume();
    }
    say(task.handle.done() ? "done" : "suspended");
  } catch (const Failure&) {
    say("thrown to the caller");
  }
  failing_event = -1;
  return made;
}

template <class Start>
void drive(const Start& start) {
  const int resumptions = run_for(start, -1, -1);
  const int chances = events;
  for (int i = 0; i < resumptions; ++i) run_for(start, i, -1);
  for (int i = 0; i < chances; ++i) run_for(start, -1, i);
}

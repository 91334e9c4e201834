// The kinds of coroutine that other libraries have. Nothing here is run, so much is only declared.
#pragma once

#include <coroutine>
#include <string>

template <class Start, class End = std::suspend_always>
struct Hooks {
  Start initial_suspend();
  End final_suspend() noexcept;
  void unhandled_exception();
};

template <class T, class Start>
struct Basic {
  struct promise_type : Hooks<Start> {
    Basic get_return_object();
    void return_value(T);
  };
  Basic(Basic&&);
  ~Basic();
  explicit operator bool() const;
  bool await_ready();
  void await_suspend(std::coroutine_handle<>);
  T&& await_resume();
  void detach();
};
template <class T = int> using Lazy = Basic<T, std::suspend_always>;
template <class T = int> using Eager = Basic<T, std::suspend_never>;

// It starts at once, by an awaiter of its own, and frees itself.
struct Go : std::suspend_always { bool await_ready() noexcept { return true; } };
struct Fire {
  struct promise_type : Hooks<Go, Go> {
    Fire get_return_object();
    void return_void();
  };
};

// It starts at once, and its destructor cancels it.
struct Owned {
  struct promise_type : Hooks<std::suspend_never> {
    Owned get_return_object();
    void return_void();
  };
  ~Owned() { handle.destroy(); }
  std::coroutine_handle<> handle;
};

struct Pause : std::suspend_always {};
struct Event : std::suspend_always { void set(); };
Pause pause_for(int milliseconds);

std::string text();
int use(const std::string&);
void run_loop();

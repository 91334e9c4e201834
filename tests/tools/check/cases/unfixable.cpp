// A line must get the findings that its `finds:` mark names, and `--fix` must change none.

#include <memory>
#include <mutex>
#include <thread>

#include <galpi/galpi.hpp>

#include "library.hpp"

using namespace galpi;

Task<int> save(int);
struct Pinned : std::suspend_always { const std::unique_ptr<int>& await_resume() { return value; } std::unique_ptr<int> value; };
#define SAVE save(1)

Task<> in_a_macro() { SAVE; co_return; }  // finds: forgotten-await
Task<> in_a_handler() { try { co_await save(1); } catch (int) { save(2); } }  // finds: forgotten-await
Task<> with_a_type() { Task<int> task = save(1); co_return; }  // finds: forgotten-await
void in_plain_code() { save(1); }  // finds: forgotten-await
Lazy<> in_another_library() { save(1); co_return 0; }  // finds: forgotten-await
Lazy<> move_only() { const auto& value = co_await Pinned(); co_return *value; }  // finds: dangling
void writes(Scope& scope, int n) { scope.launch([&] { ++n; }); }  // finds: child-borrow

// A copy would miss a write, or be gone too soon.
void print(int);
void watch(int&);
Task<> show(const std::string&);
Task<> written_later(Scope& scope) { bool stop = false; Job job = scope.launch([&]() -> Task<> { while (!stop) co_await yield(); }); stop = true; co_await job.join(); }  // finds: child-borrow
void written_next_turn(Scope& scope, int n) { for (;;) { ++n; scope.launch([&] { print(n); }); } }  // finds: child-borrow
void written_in_the_body(Scope& scope) { for (int i = 0; i < 9; ++i) { scope.launch([&] { print(i); }); i = 9; } }  // finds: child-borrow
void written_by_a_lambda(Scope& scope, int n) { auto add = [&] { ++n; }; scope.launch([&] { print(n); }); add(); }  // finds: child-borrow
void renamed(Scope& scope, int n) { auto add = [&m = n] { ++m; }; scope.launch([&] { print(n); }); add(); }  // finds: child-borrow
void aliased(Scope& scope, int n) { int& m = n; scope.launch([&n] { print(n); }); ++m; }  // finds: child-borrow
void lent(Scope& scope, int n) { watch(n); scope.launch([&] { print(n); }); }  // finds: child-borrow
void pointed_into(Scope& scope, std::string s) { char* p = s.data(); scope.launch([&] { use(s); }); *p = 0; }  // finds: child-borrow
std::string_view last;
void viewed(Scope& scope, const std::string s) { scope.launch([&] { last = s; }); }  // finds: child-borrow
void handed_on(Scope& scope, std::string s) { scope.launch([&](Scope& inner) { inner.launch(show(s)); }); }  // finds: child-borrow
void later(std::function<void()>);
void replaced(std::coroutine_handle<> h) { later([&] { h.resume(); }); h = std::noop_coroutine(); }  // finds: callback-borrow
struct Named : std::string {};
Lazy<Named> fetch();
Lazy<> sliced() { const std::string& name = co_await fetch(); co_return use(name); }  // finds: dangling

// A new wait could hang, or change the order of things.
Eager<> serve(std::string& data) { co_await Pause{}; co_return use(data); }
Eager<> serve();
Lazy<> has_begun() { serve(); co_return 0; }  // finds: forgotten-await
Fire runs_alone() { std::string data; serve(data); co_return; }  // finds: forgotten-await dangling
Task<> under_a_lock(std::mutex& mutex) { std::lock_guard lock(mutex); std::this_thread::sleep_for(std::chrono::seconds(1)); co_return; }  // finds: blocking-call
Task<> in_a_loop(std::string& shared) { for (char c : shared) std::this_thread::sleep_for(std::chrono::seconds(c)); co_return; }  // finds: blocking-call
Task<> drops_the_guard(Mutex& mutex) { mutex.lock(); co_return; }  // finds: forgotten-await
Task<> in_a_choice(bool b) { b ? save(1) : save(2); co_return; }  // finds: forgotten-await forgotten-await
Task<> without_a_result() { auto timer = delay(std::chrono::seconds(1)); co_return; }  // finds: forgotten-await

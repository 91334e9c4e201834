// A line must get the findings that its `finds:` mark names, and any other line none.

#include <netdb.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include <galpi/galpi.hpp>

using namespace galpi;
using namespace std::chrono_literals;

extern "C" {
struct PGconn;
struct PGresult* PQexec(PGconn*, const char*);
int PQsendQuery(PGconn*, const char*);
PGresult* PQgetResult(PGconn*);
void PQclear(PGresult*);
int curl_easy_perform(void*);
}
Task<> use(const std::string& text);
Task<> view(std::string_view text);
Task<bool> allowed(int user);

// ---- Children ----

struct Connection { Task<> run(); };

Task<> children(Scope& scope, CoroutineScope& app, Channel<std::string> input, int user) {
  scope.launch(use("temporary"));  // finds: dangling
  scope.launch([user]() -> Task<> { co_await allowed(user); }());  // finds: dangling
  while (auto message = co_await input.next()) scope.launch(view(*message));  // finds: child-borrow
  Semaphore limit(4);
  scope.launch([&limit]() -> Task<> { auto permit = co_await limit.acquire(); });  // finds: child-borrow
  auto shared = std::make_shared<Connection>();
  scope.launch(shared->run());  // finds: child-borrow
  auto unique = std::make_unique<Connection>();
  scope.launch(unique->run());  // finds: child-borrow
  std::string body = "x";
  co_await app.async([&] { return use(body); }).await();  // finds: child-borrow

  auto captured = std::make_shared<Connection>();
  scope.launch([captured] { return captured->run(); });
}

struct ScopeFirst {
  void by_capture() { scope.launch([this] { return use(name); }); }  // finds: child-borrow
  void by_argument() { scope.launch(use(name)); }  // finds: child-borrow
  void by_method() { scope.launch(run()); }  // finds: child-borrow
  void by_copy() { scope.launch([copy = name] { return use(copy); }); }
  void harmless() { scope.launch([this] { ++count; return use(earlier); }); }
  Task<> run() { co_await use(name); }
  std::string earlier;
  CoroutineScope scope;
  std::string name;
  int count;
};

struct EndsItsChildren {
  ~EndsItsChildren();
  void start() { scope.launch(use(name)); }
  CoroutineScope scope;
  std::string name;
};

// ---- Blocking calls ----

Task<> blocks(PGconn* database, void* curl, int pid, addrinfo** address, pollfd* descriptors) {
  PQexec(database, "select 1");  // finds: blocking-call
  curl_easy_perform(curl);  // finds: blocking-call
  waitpid(pid, nullptr, 0);  // finds: blocking-call
  getaddrinfo("localhost", "1", nullptr, address);  // finds: blocking-call
  (void)!system("true");  // finds: blocking-call
  poll(descriptors, 1, -1);  // finds: blocking-call
  (void)getc(stdin);  // finds: blocking-call

  PQsendQuery(database, "select 1");
  waitpid(pid, nullptr, WNOHANG);
  poll(descriptors, 1, 0);
  co_return;
}

Task<> drops_a_scope() { CoroutineScope own; own.launch(delay(1h)); co_await delay(1s); }  // finds: blocking-call
Task<> unwinds_in_place() { CoroutineScope own(co_await current_context()); own.launch(delay(1h)); }
Task<> empties_a_scope() { CoroutineScope own; own.launch(delay(1h)); co_await own.cancel_and_join(); }

Task<> drops_a_thread() { std::jthread t([] { sleep(5); }); co_await delay(1s); }  // finds: blocking-call
Task<> stops_a_thread() { std::jthread t([](std::stop_token stop) { while (!stop.stop_requested()) usleep(1); }); co_await delay(1s); }
Task<> awaits_a_thread(CompletableDeferred<int> done) { std::jthread t([&] { sleep(5); done.complete(1); }); co_await done.await(); }

// ---- Cleanup that a cancellation skips ----

struct Registry { void subscribe(int); void unsubscribe(int); };
void begin_update();
void end_update();
template <class F> struct Guard { F f; ~Guard() { f(); } };

struct Cleanups {
  Task<> counter(int& in_flight) { ++in_flight; co_await delay(1s); --in_flight; }  // finds: skipped-cleanup
  Task<> atomic() { active.fetch_add(1); co_await allowed(1); active--; }  // finds: skipped-cleanup
  Task<> amount(int size) { bytes += size; co_await delay(1s); bytes -= size; }  // finds: skipped-cleanup
  Task<> flag() { busy = true; co_await delay(1s); busy = false; }  // finds: skipped-cleanup
  Task<> entry(int id) { ids.insert(id); co_await delay(1s); ids.erase(id); }  // finds: skipped-cleanup
  Task<> listener() { registry.subscribe(1); co_await delay(1s); registry.unsubscribe(1); }  // finds: skipped-cleanup
  Task<> functions() { begin_update(); co_await delay(1s); end_update(); }  // finds: skipped-cleanup
  Task<> result(PGconn* c) { PGresult* r = PQgetResult(c); co_await delay(1s); PQclear(r); }  // finds: skipped-cleanup
  Task<> memory() { auto* p = new int; co_await delay(1s); delete p; }  // finds: skipped-cleanup
  Task<> file() { FILE* f = fopen("a", "r"); for (int i = 0; i < 3; ++i) co_await yield(); fclose(f); }  // finds: skipped-cleanup
  Task<> descriptor(int fd) { co_await delay(1s); close(fd); }  // finds: skipped-cleanup
  Task<> any_error(int fd) { try { co_await delay(1s); } catch (...) { close(fd); throw; } close(fd); }  // finds: catch-cleanup
  Task<> std_error(int fd) { try { co_await delay(1s); } catch (const std::exception&) { close(fd); throw; } close(fd); }  // finds: catch-cleanup

  Task<> guarded() { ++bytes; const Guard guard{[&] { --bytes; }}; co_await delay(1s); }
  Task<> keeps_others_out(bool& here) { if (here) co_return; here = true; co_await delay(1s); here = false; }  // finds: skipped-cleanup
  Task<> still_to_do(bool& dirty) { dirty = true; co_await delay(1s); dirty = false; }
  Task<> blinks(bool& led) { for (;;) { led = true; co_await delay(1s); led = false; co_await delay(1s); } }
  Task<> own_counter() { int depth = 0; ++depth; co_await delay(1s); --depth; }
  Task<> before_the_wait() { ++bytes; --bytes; co_await delay(1s); }
  Task<> after_the_wait() { co_await delay(1s); auto* p = new int; delete p; }
  Task<> other_amount() { ++bytes; co_await delay(1s); bytes -= 2; }
  Task<> balance(bool sent) { if (sent) ++bytes; const bool got = co_await allowed(1); if (got) --bytes; }
  Task<> only_counts() { co_await delay(1s); --bytes; }
  Task<> protected_wait() { ++bytes; co_await non_cancellable(delay(1s)); --bytes; }
  Task<> stops_the_unwinding() { ++bytes; auto outcome = co_await outcome_of(delay(1s)); --bytes; co_await unwrap(outcome); }
  Task<> other_branch(bool slow) { ++bytes; if (slow) { co_await delay(1s); co_return; } --bytes; }

  std::atomic<int> active;
  int bytes;
  bool busy;
  std::set<int> ids;
  Registry registry;
};

Task<> counts_under_a_limit() {
  int running = 0;
  co_await with_timeout_or_null(1s, [&]() -> Task<> { ++running; co_await delay(1h); --running; });  // finds: skipped-cleanup
}

Task<> counts_for_itself() {
  int running = 0;
  co_await coroutine_scope([&]() -> Task<> { ++running; co_await delay(1s); --running; });
}

// ---- Loops that swallow a cancellation ----

Task<> retries() {
  for (;;) { auto r = co_await outcome_of(delay(1s)); if (r.is_success()) break; }  // finds: swallowed-cancellation
  while (!(co_await outcome_of(allowed(1))).is_success()) {}  // finds: swallowed-cancellation
  for (bool done = false; !done;) { auto r = co_await outcome_of(delay(1s)); if (r.is_success()) done = true; }  // finds: swallowed-cancellation
  for (;;) { auto r = co_await outcome_of(delay(1s)); if (r.is_cancelled()) continue; break; }  // finds: swallowed-cancellation

  for (;;) { auto r = co_await outcome_of(delay(1s)); if (r.is_failure()) continue; break; }
  for (;;) { auto r = co_await outcome_of(delay(1s)); if (!r.is_failure()) break; }
  for (;;) { auto r = co_await outcome_of(delay(1s)); if (r.is_cancelled()) co_await unwrap(r); if (r.is_success()) break; }
  for (;;) { auto r = co_await outcome_of(allowed(1)); if (r.is_success()) break; co_await delay(1s); }
  for (;;) { auto r = co_await outcome_of(delay(1s)); if (!r.is_success()) std::abort(); }
  for (int i = 0; i < 3; ++i) { auto r = co_await outcome_of(delay(1s)); if (r.is_success()) break; }
}

// ---- A forgotten co_await ----

Task<> forgets(Mutex& mutex, Scope& scope, Job job) {
  auto guard = mutex.lock();  // finds: forgotten-await
  delay(1s);  // finds: forgotten-await
  job.join();  // finds: forgotten-await
  allowed(1);  // finds: forgotten-await
  Task<> unused = view("");  // finds: forgotten-await
  view(""), job.cancel();  // finds: forgotten-await

  auto held = co_await mutex.lock();
  scope.launch(delay(1s));
  auto chosen = job.is_active() ? view("a") : view("b");
  co_await std::move(chosen);
  auto unread = scope.async(allowed(1));
}

// ---- Callbacks ----

void subscribe(std::function<void(int)> callback);
void read_into(char* buffer, std::function<void()> done);
void request(const char* path, std::function<void()> done);
void abort_read();

Task<> callbacks(void (*listen)(std::function<void(int)>)) {
  char buffer[9];
  int result = 0;
  const std::string path = "/";
  co_await suspend_cancellable_coroutine<int>([&](CancellableContinuation<int> k) { listen([&k](int v) { k.resume(v); }); });  // finds: callback-borrow
  co_await suspend_coroutine<int>([](const auto& k) { subscribe([&](int v) { k.resume(v); }); });  // finds: callback-borrow
  co_await suspend_cancellable_coroutine([&](CancellableContinuation<> k) { read_into(buffer, [k] { k.resume(); }); });  // finds: callback-borrow
  co_await suspend_cancellable_coroutine([&](CancellableContinuation<> k) { subscribe([&result, k](int v) { result = v; k.resume(); }); });  // finds: callback-borrow

  co_await suspend_cancellable_coroutine<int>([](CancellableContinuation<int> k) { subscribe([k](int v) { k.resume(v); }); });
  co_await suspend_coroutine([&](Continuation<> k) { read_into(buffer, [k] { k.resume(); }); });
  co_await suspend_cancellable_coroutine([&](CancellableContinuation<> k) { request(path.c_str(), [k] { k.resume(); }); });
  co_await suspend_cancellable_coroutine([&](CancellableContinuation<> k) {
    read_into(buffer, [k] { k.resume(); });
    k.invoke_on_cancellation([] { abort_read(); });
  });
}

// Nothing here shows that the map changes.
Task<> iterates(std::map<int, std::string>& map) { for (auto& [key, value] : map) co_await use(value); }

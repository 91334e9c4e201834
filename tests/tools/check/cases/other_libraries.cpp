// A line must get the findings that its `finds:` mark names, and any other line none.

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <vector>

#include "library.hpp"

// ---- Promises that std::coroutine_traits gives ----

struct Plain {};
template <class... A> struct std::coroutine_traits<Plain, A...> {
  struct promise_type : Fire::promise_type { Plain get_return_object(); };
};
template <class T> struct Later { T* state; };
template <class T> struct LaterPromise : Hooks<std::suspend_always> {};
template <class T, class... A> struct std::coroutine_traits<Later<T>, A...> { using promise_type = LaterPromise<T>; };
template <> struct std::coroutine_traits<void, const std::string&, Pause> {
  struct promise_type : Fire::promise_type { void get_return_object(); };
};

Later<int> only_declared(const std::string& name);
void returns_nothing(const std::string& name, Pause pause) { co_await pause; use(name); }
struct Message {
  Plain send() { Message self = std::move(*this); co_await Pause{}; use(self.body); }
  Plain send_in_place() { co_await Pause{}; use(body); }
  std::string body;
};

void traits() {
  [name = text()]() -> Plain { co_await Pause{}; use(name); }();  // finds: dangling
  auto kept = only_declared(text());  // finds: dangling
  returns_nothing(text(), {});  // finds: dangling
  auto sent = Message{text()}.send();
  auto lost = Message{text()}.send_in_place();  // finds: dangling
}

// ---- Lazy tasks that are kept ----

Lazy<> greet(std::string_view name) { co_return use(std::string(name)); }
Lazy<> load(const std::string& name) { co_return use(name); }
Lazy<> wrapper(std::string name) { return load(name); }  // finds: dangling
Lazy<> kept_tasks() {
  auto called = [name = text()]() -> Lazy<> { co_return use(name); }();  // finds: dangling
  auto viewed = greet(text());  // finds: dangling
  co_await called;
  co_return co_await viewed;
}
std::mutex mutex;
Fire locks() { std::lock_guard guard(mutex); co_await Pause{}; }  // finds: held-lock

// ---- Coroutines that run on alone ----

Fire show(const std::string& name) { co_await Pause{}; use(name); }
Fire show_copy(std::string name) { co_await Pause{}; use(name); }
Fire show_first(const std::string& name) { use(name); co_await Pause{}; }
Fire show_at_once(const std::string& name) { co_await std::suspend_never{}; use(name); }
Fire show_view(const std::string& name) { const std::string_view view = name; co_await Pause{}; (void)view.size(); }
Fire hand_on(const std::string& name) { co_await load(name); }
Fire signal(Event& done) { co_await Pause{}; done.set(); }
Fire count_after(Event& event, int& count) { co_await event; ++count; }
Owned watch(const std::string& name) { co_await Pause{}; use(name); }
Eager<> process(std::string& data) { co_await Pause{}; co_return use(data); }
template <class T> Fire start(T task) { co_await task; }
void spawn(Lazy<> task);
void show_later(const std::string& name) { show(name); }

void on_click(std::string parameter, const std::string& callers) {
  std::string name = text();
  show(name);  // finds: dangling
  show(parameter);  // finds: dangling
  show_view(name);  // finds: dangling
  hand_on(name);  // finds: dangling
  (void)process(name);  // finds: dangling
  auto unused = process(name);  // finds: dangling
  start(load(name));  // finds: dangling
  spawn(load(name));  // finds: dangling
  spawn(load(text()));  // finds: dangling
  load(name).detach();  // finds: dangling
  show_later(name);  // finds: dangling
  auto lambda = [name]() -> Fire { co_await Pause{}; use(name); };
  lambda();  // finds: dangling

  show(callers);
  show_copy(name);
  show_first(name);
  show_at_once(name);
  watch(name);
  auto watcher = watch(name);
  spawn(load(callers));
}

void drives_them() {
  std::string outer = text();
  show(outer);
  for (int i = 0; i < 3; ++i) {
    std::string inner = text();
    show(inner);  // finds: dangling
  }
  run_loop();
}

void completes_it() {
  Event event;
  int count = 0;
  count_after(event, count);
  event.set();
}

Eager<> does_not_await() {
  std::string data = text();
  process(data);  // finds: forgotten-await dangling
  co_return 0;
}

Lazy<> waits_for_a_signal() {
  Event done;
  signal(done);
  co_await done;
  std::string data = text();
  show(data);  // finds: dangling
  co_await Pause{};
  co_return 0;
}

// ---- Owners ----

struct Pane {
  Fire refresh() { co_await Pause{}; use(title); }
  Fire log() { use(title); co_await Pause{}; }
  Lazy<> save() { co_return use(title); }
  std::string title;
};
struct Session : std::enable_shared_from_this<Session> {
  Fire careless() { co_await Pause{}; use(name); }  // finds: dangling
  Fire careful() { auto self = shared_from_this(); co_await Pause{}; use(name); }
  Fire weakly() { auto weak = weak_from_this(); co_await Pause{}; if (auto self = weak.lock()) use(name); }
  Lazy<> too_late() { auto self = shared_from_this(); co_return use(name); }
  std::string name;
};
std::vector<std::shared_ptr<Pane>> panes;
std::unique_ptr<Pane> current;
std::shared_ptr<Pane> front;

void owners(std::shared_ptr<Pane> given) {
  auto unique = std::make_unique<Pane>();
  unique->refresh();  // finds: dangling
  auto alone = std::make_shared<Pane>();
  alone->refresh();  // finds: dangling
  std::make_shared<Pane>()->refresh();  // finds: dangling
  auto lazy = std::make_shared<Session>();
  spawn(lazy->too_late());  // finds: dangling

  auto listed = std::make_shared<Pane>();
  panes.push_back(listed);
  listed->refresh();
  given->refresh();
  front->refresh();
  front.reset();
  auto session = std::make_shared<Session>();
  session->careful();
  std::make_shared<Session>()->weakly();
}

Lazy<> releases() {
  auto pane = std::make_unique<Pane>();
  auto saving = pane->save();
  pane = nullptr;  // finds: dangling
  co_await saving;
  std::optional<Pane> other(std::in_place);
  auto finished = other->save();
  co_await finished;
  other.reset();
  co_return 0;
}

void elements(std::vector<Pane>& grown, std::map<int, std::unique_ptr<Pane>>& by_id, int id, int other) {
  for (int i = 0; i < 3; ++i) {
    grown.emplace_back();  // finds: dangling
    grown.back().refresh();
  }
  by_id[id]->refresh();
  by_id.erase(other);
  by_id.erase(id);  // finds: dangling
}

void stable_elements(std::vector<Pane>& reserved, std::vector<std::unique_ptr<Pane>>& boxed) {
  reserved.reserve(3);
  for (int i = 0; i < 3; ++i) {
    reserved.emplace_back().refresh();
    boxed.emplace_back(new Pane)->refresh();
  }
}

int main() {
  auto shared = std::make_shared<Pane>();
  shared->refresh();
  shared.reset();  // finds: dangling
  current->refresh();
  current = std::make_unique<Pane>();  // finds: dangling
  front = std::make_shared<Pane>();
  front->refresh();
  front.reset();  // finds: dangling
  Pane* raw = new Pane;
  raw->refresh();
  delete raw;  // finds: dangling
  auto quick = std::make_unique<Pane>();
  quick->log();
  quick.reset();
  auto driven = std::make_unique<Pane>();
  driven->refresh();
  run_loop();
  driven.reset();
  std::string lasts = text();
  show(lasts);
}

// ---- Lambdas that are called and dropped ----

struct Step { virtual void fire() = 0; };
void add_step(Step*);
template <class F> void when_ready(F f) {
  struct Holder : Step {
    explicit Holder(F f) : f(std::move(f)) {}
    void fire() override { auto result = f(); delete this; }
    F f;
  };
  add_step(new Holder(std::move(f)));
}
template <class F> void call_by_value(F f) { (void)std::invoke(f); }
template <class F> Fire keep_and_await(F f) { co_await f(); }
template <class F> void then_keeps(F f) { keep_and_await(std::move(f)); }
void post(std::function<void()> callback);
void then(std::function<Eager<>()> next);
void submit(std::function<Lazy<>()> make_task);
void on_every_click(std::function<void()> handler);

void call_erased(std::function<Eager<>()> f) { (void)f(); }
void call_and_run(std::function<Eager<>()> f) { auto running = f(); run_loop(); }
struct Timer {
  void after(std::function<void()> f) { due.push_back(std::move(f)); }
  void every(std::function<void()> f) { repeated.push_back(std::move(f)); }
  void expire() { for (auto& f : repeated) f(); for (auto& f : due) f(); due.clear(); }
  std::vector<std::function<void()>> due, repeated;
};

void continuations(std::string name, Timer& timer) {
  call_erased([name]() -> Eager<> { co_await Pause{}; co_return use(name); });  // finds: dangling
  timer.due.push_back([name]() -> Fire { co_await Pause{}; use(name); });  // finds: dangling
  timer.after([name]() -> Fire { co_await Pause{}; use(name); });  // finds: dangling
  when_ready([name]() -> Eager<> { co_await Pause{}; co_return use(name); });  // finds: dangling
  call_by_value([name]() -> Fire { co_await Pause{}; use(name); });  // finds: dangling
  post([name]() -> Fire { co_await Pause{}; use(name); });  // finds: dangling
  auto named = [name]() -> Eager<> { co_await Pause{}; co_return use(name); };
  then(std::move(named));  // finds: dangling
  std::thread([name]() -> Fire { co_await Pause{}; use(name); }).detach();  // finds: dangling

  when_ready([]() -> Eager<> { co_await Pause{}; co_return 0; });
  when_ready([name]() -> Eager<> { auto copy = name; co_await Pause{}; co_return use(copy); });
  post([name] { show_copy(name); });
  then_keeps([name]() -> Eager<> { co_await Pause{}; co_return use(name); });
  submit([name]() -> Lazy<> { co_await Pause{}; co_return use(name); });
  call_and_run([name]() -> Eager<> { co_await Pause{}; co_return use(name); });
  timer.repeated.push_back([name]() -> Fire { co_await Pause{}; use(name); });
  timer.every([name]() -> Fire { co_await Pause{}; use(name); });
  on_every_click([name]() -> Fire { co_await Pause{}; use(name); });
}

// ---- Callbacks of an awaiter ----

template <class F> void locked(F f) { std::lock_guard guard(mutex); f(); }
struct Posting : std::suspend_always {
  void await_suspend(std::coroutine_handle<> handle) {
    post([&] { handle.resume(); });  // finds: callback-borrow
    std::thread([&handle] { handle.resume(); }).detach();  // finds: callback-borrow
    auto callback = [&handle] { handle(); };  // finds: callback-borrow
    post(callback);
    post([handle] { handle.resume(); });
    locked([&] { waiter = handle; });
    [&] { waiter = handle; }();
  }
  std::coroutine_handle<> waiter;
};

// ---- References into a temporary ----

Lazy<std::string> fetch();
Lazy<std::vector<int>> numbers();
Lazy<std::string&> find_name();
struct Holding : std::suspend_always { const std::string& await_resume() { return value; } std::string value; };
struct Pointing : std::suspend_always { std::string& await_resume() { return *value; } std::string* value; };
struct Giving : std::suspend_always { std::string await_resume(); };

Fire references() {
  const auto& a = co_await fetch();  // finds: dangling
  auto&& b = co_await fetch();  // finds: dangling
  const std::string_view c = co_await fetch();  // finds: dangling
  const char* d = (co_await Giving()).c_str();  // finds: dangling
  const std::string& e = co_await Holding();  // finds: dangling
  for (const int n : co_await numbers()) (void)n;  // finds: dangling
  std::string_view f;
  f = text();  // finds: dangling

  const auto g = co_await fetch();
  auto task = fetch();
  const auto& h = co_await task;
  std::string& i = co_await find_name();
  std::string& j = co_await Pointing();
  const std::string& k = co_await Giving();
  use(co_await fetch());
  use(a + b + std::string(c) + d + e + std::string(f) + g + h + i + j + k);
}

// ---- A forgotten co_await ----

Lazy<bool> is_allowed();
Eager<> flush();
Eager<> launch_worker();

Lazy<> forgets(std::vector<int>& items) {
  is_allowed();  // finds: forgotten-await
  flush();  // finds: forgotten-await
  pause_for(10);  // finds: forgotten-await
  Pause{};  // finds: forgotten-await
  if (items.empty()) pause_for(10);  // finds: forgotten-await
  if (!is_allowed()) co_return 403;  // finds: forgotten-await
  auto allowed = is_allowed();  // finds: forgotten-await
  std::for_each(items.begin(), items.end(), [](int) -> Lazy<> { co_return 0; });  // finds: forgotten-await

  (void)flush();
  launch_worker();
  show_copy(text());
  auto running = flush();
  [[maybe_unused]] auto spare = is_allowed();
  auto later = is_allowed();
  if (later) co_await later;
  co_return 0;
}

void forgets_in_plain_code() {
  is_allowed();  // finds: forgotten-await
  post([]() -> Lazy<> { co_return 0; });  // finds: forgotten-await
  flush();
}

// A line must get the findings that its `finds:` mark names, and any other line none.

#include <any>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <galpi/galpi.hpp>
#include <galpi/test.hpp>

using namespace galpi;
using namespace std::chrono_literals;

std::string make_name();
Task<> by_reference(const std::string& name);
Task<> by_view(std::string_view name);
Task<> by_value(std::string name);
Task<> by_pointer(const char* name);
Task<> by_span(std::span<const int> numbers);
Task<> count(int& counter);
Task<int> twice(const int& n) { co_return 2 * n; }
Task<> ignores(const std::string& /*name*/) { co_return; }
Task<> with_default(const std::string& name = "guest");
Task<> copies(const std::string& name) { return by_value(name); }
Task<> forwards(const std::string& name) { return by_view(name); }
Generator<char> letters(const std::string& text) { for (const char c : text) co_yield c; }
template <class T> Task<> show(const T& value) { co_await by_value(std::to_string(value)); }

struct Worker {
  Task<> run() { co_await by_reference(name); }
  void start(Scope& scope) { scope.launch([this]() -> Task<> { co_await run(); }); }
  Task<> again() { return run(); }
  Task<> captured() { return [this]() -> Task<> { co_await run(); }(); }  // finds: dangling
  std::string name;
};

struct Request {
  std::string_view path;
};
Task<> serve(Request request);

// ---- Temporaries ----

Task<> temporaries(Scope& scope, const std::string& outer) {
  auto a = by_reference(make_name());  // finds: dangling
  [[maybe_unused]] auto b = by_reference("literal");  // finds: dangling
  [[maybe_unused]] auto c = by_view(make_name() + "!");  // finds: dangling
  [[maybe_unused]] auto d = by_pointer(make_name().c_str());  // finds: dangling
  [[maybe_unused]] auto e = by_span(std::vector<int>(3));  // finds: dangling
  auto f = twice(21);  // finds: forgotten-await dangling
  [[maybe_unused]] auto g = Worker().run();  // finds: dangling
  [[maybe_unused]] auto h = forwards(make_name());  // finds: dangling
  [[maybe_unused]] auto i = with_default();  // finds: dangling
  [[maybe_unused]] auto j = with_timeout(1s, by_view(make_name()));  // finds: dangling
  [[maybe_unused]] auto k = show(1);  // finds: dangling
  [[maybe_unused]] auto l = serve(Request{make_name()});  // finds: dangling
  [[maybe_unused]] auto m = std::make_unique<Worker>()->run();  // finds: dangling
  a = by_view(outer.substr(1));  // finds: dangling
  std::vector<Task<>> tasks;
  tasks.push_back(by_reference(make_name()));  // finds: dangling
  scope.launch(by_reference(make_name()));  // finds: dangling
  [[maybe_unused]] auto n = scope.async(dispatchers::io(), twice(1 + 1));  // finds: dangling
  for (const char letter : letters(make_name())) (void)letter;  // finds: dangling

  co_await by_reference(make_name());
  co_await with_timeout(1s, by_view(make_name()));
  co_await Worker().run();
  const int result = co_await twice(21);
  [[maybe_unused]] auto o = by_value(make_name());
  [[maybe_unused]] auto p = by_view("literal");
  [[maybe_unused]] auto q = by_view(std::string_view(outer).substr(1));
  [[maybe_unused]] auto r = copies(make_name());
  [[maybe_unused]] auto s = ignores(make_name());
  [[maybe_unused]] auto t = by_value(make_name().c_str());
  const std::string& extended = make_name();
  [[maybe_unused]] auto u = by_reference(extended);
  scope.launch(by_value(std::to_string(result)));
  for (const char letter : letters(outer)) (void)letter;
}

int blocks_on_a_temporary() { return run_blocking(twice(21)); }

// ---- Lambdas ----

Task<> lambdas(Scope& scope, int& outer) {
  [[maybe_unused]] auto a = [&]() -> Task<> { co_await count(outer); }();  // finds: dangling
  scope.launch([n = outer]() -> Task<> { co_await twice(n); }());  // finds: dangling
  Task<> late;
  {
    auto lambda = [&outer]() -> Task<> { co_await count(outer); };
    late = lambda();  // finds: dangling
  }
  co_await late;

  [[maybe_unused]] auto b = [](int n) -> Task<> { co_await twice(n); }(outer);
  [[maybe_unused]] auto c = [&] { return count(outer); }();
  co_await [&]() -> Task<> { co_await count(outer); }();
  auto named = [&]() -> Task<> { co_await count(outer); };
  [[maybe_unused]] auto d = named();
  scope.launch(named);
  scope.launch(named());  // finds: child-borrow
  {
    int near = 0;
    late = count(near);
    co_await late;
  }
}

// ---- Returned and stored tasks ----

Task<> returns_local() { std::string name; return by_reference(name); }  // finds: dangling
Task<> returns_parameter(std::string name) { return by_view(name); }  // finds: dangling
Task<> returns_temporary() { return by_view(make_name()); }  // finds: dangling
Task<> returns_named() { int n = 0; auto task = count(n); return task; }  // finds: dangling
Task<> returns_member_call() { Worker worker; return worker.again(); }  // finds: dangling
Task<> returns_builder(int n) { return coroutine_scope([&] { return count(n); }); }  // finds: dangling
Task<> returns_call(std::function<Task<>()> make) { return make(); }  // finds: dangling
Task<> returns_lambda_call(int n) {
  auto lambda = [n]() -> Task<> { co_await twice(n); };
  return lambda();  // finds: dangling
}
std::function<Task<>()> returns_lambda(int n) {
  return [&]() -> Task<> { co_await count(n); };  // finds: dangling
}
Flow<int> returns_flow(int n) {
  return flow<int>([&](FlowCollector<int>& out) -> Task<> { co_await out.emit(n); });  // finds: dangling
}
template <class T> Task<> returns_in_template(T value) { return show(value); }  // finds: dangling
template Task<> returns_in_template(int);
template Task<> returns_in_template(long);

Task<> returns_view(std::string_view name) { return by_view(name); }
Task<> returns_moved(std::string name) { return by_value(std::move(name)); }
Task<> returns_static() { static int n; return count(n); }
Task<> returns_shared(std::shared_ptr<Worker> worker) { return worker->run(); }
Task<> returns_copying(int n) { return with_timeout(1s, [n]() -> Task<> { co_await twice(n); }); }

Task<> stores_in_a_loop(const std::vector<std::string>& names) {
  std::vector<Task<>> tasks;
  for (const auto& name : names) tasks.push_back(by_reference(name));
  for (auto name : names) tasks.push_back(by_reference(name));  // finds: dangling
  for (int i = 0; i < 3; ++i) tasks.emplace_back(count(i));  // finds: dangling
  std::string same_block;
  tasks.push_back(by_view(same_block));
  for (auto& task : tasks) co_await task;
}

struct Keeper {
  explicit Keeper(std::string name) : task(by_view(name)) {}  // finds: dangling
  void keep(std::string name) { task = by_view(name); }  // finds: dangling
  void keep_own() { task = by_view(own); }
  std::string own;
  Task<> task;
};

// ---- Children ----

void start(Scope& scope, const std::string& name) { scope.launch(by_reference(name)); }
void start_copy(Scope& scope, const std::string& name) { scope.launch(by_value(name)); }
void start_own(Scope& scope, std::string name) { scope.launch(by_view(name)); }  // finds: child-borrow
void spawn(Scope& scope, Task<> task) { scope.launch(std::move(task)); }

Task<> children(std::vector<std::string> names, int total) {
  co_await coroutine_scope([&, copy = total](Scope& scope) mutable -> Task<> {
    int local = 0;
    std::string text;
    int numbers[3] = {};
    Worker worker;
    auto owned = std::make_unique<Worker>();
    int* pointer = &local;
    int& alias = local;
    const std::string_view view = text;
    auto [first, second] = std::pair(1, 2);
    auto helper = [&] { ++local; };
    Job job = scope.launch([&]() -> Task<> { co_await count(local); });
    co_await job.join();
    scope.launch(count(local));  // finds: child-borrow
    scope.launch(count(alias));  // finds: child-borrow
    scope.launch(count(first));  // finds: child-borrow
    scope.launch([pointer] { ++*pointer; });  // finds: child-borrow
    scope.launch([p = &local] { ++*p; });  // finds: child-borrow
    scope.launch([&r = local] { ++r; });  // finds: child-borrow
    scope.launch([r = std::ref(local)] { ++r.get(); });  // finds: child-borrow
    scope.launch(helper);  // finds: child-borrow
    scope.launch(by_view(view));  // finds: child-borrow
    scope.launch(by_pointer(text.c_str()));  // finds: child-borrow
    scope.launch(by_span(numbers));  // finds: child-borrow
    scope.launch(worker.run());  // finds: child-borrow
    scope.launch(owned->run());  // finds: child-borrow
    scope.launch(by_reference(worker.name));  // finds: child-borrow
    scope.launch(with_timeout(1s, count(local)));  // finds: child-borrow
    worker.start(scope);  // finds: child-borrow
    start(scope, text);  // finds: child-borrow
    start(scope, make_name());  // finds: dangling
    spawn(scope, count(local));  // finds: child-borrow
    for (int i = 0; i < 3; ++i) scope.launch([&] { total += i; });  // finds: child-borrow
    for (auto name : names) scope.launch(by_view(name));  // finds: child-borrow
    auto made = produce<int>(scope, [&](ProducerScope<int>& out) -> Task<> { co_await out.send(local); });  // finds: child-borrow
    flow<int>([&](FlowCollector<int>& out) -> Task<> { co_await out.emit(local); }) | flows::launch_in(scope);  // finds: child-borrow
    co_await coroutine_scope([&](Scope& inner) {
      inner.launch(count(local));
      scope.launch(count(local));  // finds: child-borrow
    });
    scope.launch([&scope, local]() mutable { scope.launch(count(local)); });  // finds: child-borrow

    scope.launch([&]() -> Task<> { co_await count(total); });
    scope.launch(count(copy));
    scope.launch([&] { ++copy; });
    scope.launch([local, text]() -> Task<> { co_await by_value(text + std::to_string(local)); });
    scope.launch([local](Scope& own) mutable { own.launch(count(local)); });
    scope.launch(by_value(text));
    scope.launch(by_value(std::string(view)));
    start_copy(scope, text);
    start(scope, names[0]);
    for (const auto& name : names) scope.launch([&] { return by_view(name); });
    int& outer_alias = total;
    scope.launch([&] { ++outer_alias; });
    pointer = &total;
    scope.launch([pointer] { ++*pointer; });
    auto moved = std::make_unique<Worker>();
    Worker* raw = moved.get();
    scope.launch([raw, keep = std::move(moved)] { return raw->run(); });
    auto shared = std::make_shared<Worker>();
    scope.launch([shared] { return shared->run(); });
    Channel<int> channel(1);
    scope.launch([channel]() -> Task<> { co_await channel.send(1); });
    scope.launch([&]() -> Task<> { co_await channel.send(1); });  // finds: child-borrow
  });
}

Task<> joined_children(Scope& outer, bool early) {
  co_await coroutine_scope([&](Scope& scope) -> Task<> {
    int local = 0;
    int& made = scope.make<int>(local);
    scope.launch(count(made));
    co_await scope.launch(count(local)).join();
    Deferred<> first = scope.async(count(local));
    Deferred<> second = scope.async(count(local));
    co_await delay(1s);
    co_await first.await();
    co_await second.await();
    std::vector<Job> jobs;
    for (int i = 0; i < 3; ++i) jobs.push_back(scope.launch(count(local)));
    for (int i = 0; i < 3; ++i) jobs.push_back(scope.launch(count(i)));  // finds: child-borrow
    co_await join_all(jobs);
    std::vector<Job> each, indexed, some, all_but_one;
    each.push_back(scope.launch(count(local)));
    for (auto& job : each) co_await job.join();
    indexed.push_back(scope.launch(count(local)));
    for (std::size_t i = 0; i < indexed.size(); ++i) { co_await indexed[i].join(); }
    some.push_back(scope.launch(count(local)));  // finds: child-borrow
    for (auto& job : some) if (early) co_await job.join();
    all_but_one.push_back(scope.launch(count(local)));  // finds: child-borrow
    for (std::size_t i = 1; i < all_but_one.size(); ++i) co_await all_but_one[i].join();

    Job elsewhere = outer.launch(count(local));  // finds: child-borrow
    co_await elsewhere.join();
    Job before_a_failure = scope.launch(count(local));  // finds: child-borrow
    co_await twice(1);
    co_await before_a_failure.join();
    Job before_a_return = scope.launch(count(local));  // finds: child-borrow
    if (early) co_return;
    co_await before_a_return.join();
    Job sometimes = scope.launch(count(local));  // finds: child-borrow
    if (early) co_await sometimes.join();
    Job observer = scope.launch(count(local)).observer();  // finds: child-borrow
    co_await observer.join();
    Job within_a_limit = scope.launch(count(local));  // finds: child-borrow
    co_await with_timeout_or_null(1s, within_a_limit.join());
  });
}

void other_scopes() {
  int before = 0;
  run_test([&](TestScope& test) -> Task<> {
    int local = 0;
    test.launch(count(before));
    test.launch(count(local));  // finds: child-borrow
    test.background_scope().launch(count(local));  // finds: child-borrow
    co_return;
  });
  CoroutineScope scope;
  {
    int waited = 0;
    scope.launch(count(waited)).join_blocking();
  }
  int after = 0;
  scope.launch(count(before));
  scope.launch(count(after));  // finds: child-borrow
}

class Service {
 public:
  void refresh(std::string key) {
    scope_.launch([this, key] { return by_value(key + name_); });
    scope_.launch(by_view(name_));
    scope_.launch(by_view(key));  // finds: child-borrow
  }
  void poll() { scope_.launch([this] { return by_view(name_); }); }

 private:
  std::string name_;
  CoroutineScope scope_;
};

Task<> owns_a_service() {
  Service service;
  service.poll();
  co_return;
}

// ---- A coroutine type that starts at once ----

struct Detached {
  struct promise_type {
    Detached get_return_object();
    std::suspend_never initial_suspend();
    std::suspend_never final_suspend() noexcept;
    void return_void();
    void unhandled_exception();
  };
};

Detached reads_late(const std::string& name) { co_await std::suspend_always(); (void)name.size(); }
Detached reads_early(const std::string& name) { auto copy = name; co_await std::suspend_always(); }

void detaches(int n) {
  reads_late(make_name());  // finds: dangling
  [n]() -> Detached { co_await std::suspend_always(); (void)(n + 1); }();  // finds: dangling
  reads_early(make_name());
}

Task<> children_with_arguments(int total) {
  co_await coroutine_scope([&](Scope& scope) {
    int local = 0;
    char buffer[8] = "";
    std::string text;
    Worker worker;
    scope.launch(by_pointer, buffer);  // finds: child-borrow
    scope.launch(by_view, buffer);  // finds: child-borrow
    scope.launch(CoroutineName("named"), by_view, buffer);  // finds: child-borrow
    auto later = scope.async(by_pointer, buffer);  // finds: child-borrow
    scope.launch(by_view, text.c_str());  // finds: child-borrow
    scope.launch(by_view, std::string_view(text));  // finds: child-borrow
    scope.launch(by_pointer, make_name().c_str());  // finds: dangling
    scope.launch([](std::any) {}, &local);  // finds: child-borrow
    scope.launch(count, std::ref(local));  // finds: child-borrow
    scope.launch(&Worker::run, &worker);  // finds: child-borrow
    scope.launch([&local](int more) { local += more; }, 1);  // finds: child-borrow

    scope.launch(by_value, buffer);
    scope.launch(CoroutineName("named"), by_reference, buffer);
    scope.launch(by_reference, text.c_str());
    scope.launch(by_value, make_name().c_str());
    scope.launch(by_view, text);
    scope.launch(by_pointer, "a literal");
    scope.launch(count, std::ref(total));
    scope.launch(&Worker::run, worker);
  });
}

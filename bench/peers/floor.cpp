// The floor: bare C++20 coroutines on one thread, with a free-list frame allocator and no
// features (no Job, no context, no atomics). See ../WORKLOADS.md.

#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <coroutine>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <functional>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "echo_client.hpp"
#include "measure.hpp"

namespace {

using namespace peer;

// ---- The runtime ----

// Frames come from one free list per 16-byte size class, refilled from 1 MiB chunks.
class Pooled {
 public:
  static void* operator new(std::size_t size) {
    Block*& list = free_lists[size_class(size)];
    if (list) [[likely]]
      return std::exchange(list, list->next);
    return carve(size_class(size) * granule);
  }

  static void operator delete(void* frame, std::size_t size) {
    Block*& list = free_lists[size_class(size)];
    list = ::new (frame) Block{list};
  }

 private:
  struct Block {
    Block* next;
  };

  static constexpr std::size_t granule = 16, classes = 128, chunk_size = 1 << 20;

  static std::size_t size_class(std::size_t size) {
    require(size <= granule * (classes - 1), "frame size");
    return (size + granule - 1) / granule;
  }

  [[gnu::noinline]] static void* carve(std::size_t size) {
    if (chunk_left < size) {
      chunk = static_cast<char*>(::operator new(chunk_size));
      chunk_left = chunk_size;
    }
    chunk_left -= size;
    return std::exchange(chunk, chunk + size);
  }

  static inline thread_local Block* free_lists[classes];
  static inline thread_local char* chunk;
  static inline thread_local std::size_t chunk_left;
};

struct Runnable {
  std::coroutine_handle<> handle;
  Runnable* next = nullptr;
};

class RunQueue {
 public:
  void push_back(Runnable& item) {
    item.next = nullptr;
    (head_ ? tail_->next : head_) = &item;
    tail_ = &item;
  }

  void push_front(Runnable& item) {
    if (!head_) tail_ = &item;
    item.next = std::exchange(head_, &item);
  }

  void drain() {
    while (head_) std::exchange(head_, head_->next)->handle.resume();
  }

 private:
  Runnable* head_ = nullptr;
  Runnable* tail_ = nullptr;
};

thread_local RunQueue run_queue;

// A lazy call that yields a Long. Only the Throws flavour carries exceptions.
template <bool Throws>
class [[nodiscard]] BasicTask {
 public:
  struct promise_type : Pooled {
    struct NoError {};

    struct ResumeCaller : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        return self.promise().caller;
      }
    };

    BasicTask get_return_object() { return BasicTask(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    ResumeCaller final_suspend() noexcept { return {}; }
    void return_value(Long result) { value = result; }

    void unhandled_exception() {
      if constexpr (Throws) {
        error = std::current_exception();
      } else {
        std::terminate();
      }
    }

    std::coroutine_handle<> caller;
    Long value;
    [[no_unique_address]] std::conditional_t<Throws, std::exception_ptr, NoError> error;
  };

  BasicTask(BasicTask&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}

  ~BasicTask() {
    if (handle_) handle_.destroy();
  }

  bool await_ready() const { return false; }

  std::coroutine_handle<> await_suspend(std::coroutine_handle<> caller) {
    handle_.promise().caller = caller;
    return handle_;
  }

  Long await_resume() {
    if constexpr (Throws) {
      if (handle_.promise().error) std::rethrow_exception(handle_.promise().error);
    }
    return handle_.promise().value;
  }

  void start() { await_suspend(std::noop_coroutine()).resume(); }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit BasicTask(Handle handle) : handle_(handle) {}

  Handle handle_;
};

using Task = BasicTask<false>;

Long run(Task task) {
  task.start();
  run_queue.drain();
  return task.await_resume();
}

enum class Order { fifo, lifo };

// Counts its children; awaiting it joins them and gives the sum of their results.
class Scope {
 public:
  struct [[nodiscard]] Child {
    struct promise_type : Pooled, Runnable {
      Child get_return_object() {
        handle = std::coroutine_handle<promise_type>::from_promise(*this);
        return {this};
      }

      std::suspend_always initial_suspend() noexcept { return {}; }
      std::suspend_never final_suspend() noexcept { return {}; }
      void return_value(Long result) { scope->finish(result); }
      void unhandled_exception() { std::terminate(); }

      Scope* scope;
    };

    promise_type* promise;
  };

  void launch(Child child, Order order = Order::fifo) {
    ++active_;
    child.promise->scope = this;
    order == Order::fifo ? run_queue.push_back(*child.promise)
                         : run_queue.push_front(*child.promise);
  }

  bool await_ready() const { return active_ == 0; }
  void await_suspend(std::coroutine_handle<> parent) { parent_.handle = parent; }
  Long await_resume() const { return sum_; }

 private:
  void finish(Long result) {
    sum_ += result;
    if (--active_ == 0 && parent_.handle) run_queue.push_front(parent_);
  }

  Long active_ = 0, sum_ = 0;
  Runnable parent_;
};

using Child = Scope::Child;

struct Yield : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) {
    item.handle = self;
    run_queue.push_back(item);
  }

  Runnable item;
};

class Generator {
 public:
  struct promise_type : Pooled {
    Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }

    std::suspend_always yield_value(Long item) {
      value = item;
      return {};
    }

    Long value;
  };

  Generator(Generator&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}

  ~Generator() {
    if (handle_) handle_.destroy();
  }

  bool advance() {
    handle_.resume();
    return !handle_.done();
  }

  Long value() const { return handle_.promise().value; }

 private:
  using Handle = std::coroutine_handle<promise_type>;

  explicit Generator(Handle handle) : handle_(handle) {}

  Handle handle_;
};

// A rendezvous channel for one sender and one receiver.
class Rendezvous {
  struct Operation {
    bool await_ready() {
      Operation* partner = std::exchange(channel.waiting_, nullptr);
      if (!partner) return false;
      std::swap(value, partner->value);
      run_queue.push_back(partner->item);
      return true;
    }

    void await_suspend(std::coroutine_handle<> self) {
      item.handle = self;
      channel.waiting_ = this;
    }

    Long await_resume() const { return value; }

    Rendezvous& channel;
    Long value;
    Runnable item{};
  };

 public:
  Operation send(Long value) { return {*this, value}; }
  Operation receive() { return {*this, 0}; }

 private:
  Operation* waiting_ = nullptr;
};

// Timers are entered in a binary heap; none of them fires within a workload.
using Timer = std::pair<Clock::time_point, std::coroutine_handle<>>;
std::vector<Timer> timers;

void add_timer(Clock::duration wait, std::coroutine_handle<> handle) {
  timers.emplace_back(Clock::now() + wait, handle);
  std::ranges::push_heap(timers, std::greater{}, &Timer::first);
}

void remove_earliest_timer() {
  std::ranges::pop_heap(timers, std::greater{}, &Timer::first);
  timers.pop_back();
}

struct Delay : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) { add_timer(wait, self); }

  Clock::duration wait;
};

// ---- Workloads ----

[[gnu::noinline]] Task step(Long i) {
  if (i < 0) co_await Yield{};
  co_return i;
}

Task call(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) sum += co_await step(i);
  co_return sum;
}

[[gnu::noinline]] Generator range(Long count) {
  for (Long i = 0; i < count; ++i) co_yield i;
}

Long sum_of(Generator items) {
  Long sum = 0;
  while (items.advance()) sum += items.value();
  return sum;
}

Child yielder(Long count) {
  Long done = 0;
  for (; done < count; ++done) co_await Yield{};
  co_return done;
}

Task yield(Long count) {
  Scope scope;
  scope.launch(yielder(count / 2));
  scope.launch(yielder(count / 2));
  co_return co_await scope;
}

Child trivial(Long i) { co_return i; }

Task spawn(Long count) {
  Scope scope;
  for (Long i = 0; i < count; ++i) scope.launch(trivial(i));
  co_return co_await scope;
}

Child skynet_node(Long first, Long size, Order order) {
  if (size == 1) co_return first;
  Scope scope;
  for (Long i = 0; i < 10; ++i)
    scope.launch(skynet_node(first + i * (size / 10), size / 10, order), order);
  co_return co_await scope;
}

Task skynet(Order order) {
  Scope scope;
  scope.launch(skynet_node(0, 1'000'000, order));
  co_return co_await scope;
}

Child reflect(Rendezvous& ping, Rendezvous& pong, Long count) {
  for (Long i = 0; i < count; ++i) {
    const Long value = co_await ping.receive();
    co_await pong.send(value);
  }
  co_return 0;
}

Task pingpong(Long count) {
  Rendezvous ping, pong;
  Scope scope;
  scope.launch(reflect(ping, pong, count));
  Long sum = 0;
  for (Long i = 0; i < count; ++i) {
    co_await ping.send(i);
    sum += co_await pong.receive();
  }
  co_await scope;
  co_return sum;
}

constexpr Long flow_checksum = 25'258'465'682'624;

Generator mapped(Generator source) {
  while (source.advance()) co_yield source.value() ^ (source.value() >> 3);
}

Generator filtered(Generator source) {
  while (source.advance()) {
    if ((source.value() & 1) == 0) co_yield source.value();
  }
}

// The shape of a Kotlin Flow taken literally: every stage's emit is a suspending call.
[[gnu::noinline]] Task emit_to_sum(Long value, Long& sum) { co_return sum += value; }

[[gnu::noinline]] Task emit_to_filter(Long value, Long& sum) {
  if ((value & 1) == 0) co_await emit_to_sum(value, sum);
  co_return 0;
}

[[gnu::noinline]] Task emit_to_map(Long value, Long& sum) {
  co_return co_await emit_to_filter(value ^ (value >> 3), sum);
}

Task flow_push(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) co_await emit_to_map(i, sum);
  co_return sum;
}

Task suspend_once(Long i) {
  co_await Yield{};
  co_return i;
}

Task timeout(Long count) {
  Long sum = 0;
  for (Long i = 0; i < count; ++i) {
    add_timer(std::chrono::seconds(60), std::noop_coroutine());
    sum += co_await suspend_once(i);
    remove_earliest_timer();
  }
  co_return sum;
}

struct Cancelled {};

struct Cleanup {
  ~Cleanup() { ++count; }

  Long& count;
};

struct AwaitCancellation : std::suspend_always {
  void await_suspend(std::coroutine_handle<> self) { parked.push_back(self); }

  std::vector<std::coroutine_handle<>>& parked;
};

template <bool Throws>
BasicTask<Throws> park(int depth, std::vector<std::coroutine_handle<>>& parked, Long& cleanups) {
  const Cleanup cleanup{cleanups};
  if (depth > 1) co_return co_await park<Throws>(depth - 1, parked, cleanups);
  co_await AwaitCancellation{{}, parked};
  throw Cancelled{};
}

// Cancels by throwing from the innermost frame, or else by destroying the frames.
template <bool Throws>
Sample cancel(Long count) {
  Long cleanups = 0;
  std::vector<std::coroutine_handle<>> parked;
  std::vector<BasicTask<Throws>> children;
  for (Long i = 0; i < count; ++i) children.emplace_back(park<Throws>(3, parked, cleanups)).start();
  return timed([&] {
    if constexpr (Throws) {
      for (auto handle : parked) handle.resume();
    }
    children.clear();
    return cleanups;
  });
}

Child sleeper() {
  co_await Delay{{}, std::chrono::hours(1)};
  co_return 0;
}

double parked(Long count) {
  const double before = resident_bytes();
  Scope scope;
  for (Long i = 0; i < count; ++i) scope.launch(sleeper());
  run_queue.drain();
  require(std::ssize(timers) == count, "checksum");
  return (resident_bytes() - before) / double(count);
}

// No coroutines at all: one receive and one send per readiness event.
void echo_server(int listener) {
  const int poller = epoll_create1(0);
  for (Long i = 0; i < echo_connections; ++i) {
    epoll_event event{.events = EPOLLIN, .data = {.fd = accept(listener, nullptr, nullptr)}};
    set_no_delay(event.data.fd);
    require(epoll_ctl(poller, EPOLL_CTL_ADD, event.data.fd, &event) == 0, "epoll_ctl");
  }
  std::array<epoll_event, echo_connections> events;
  for (Long open = echo_connections; open > 0;) {
    const int ready = epoll_wait(poller, events.data(), echo_connections, -1);
    for (int i = 0; i < ready; ++i) {
      const int fd = events[i].data.fd;
      Message message;
      if (const ssize_t size = recv(fd, &message, sizeof message, 0); size > 0) {
        require(send(fd, &message, size, 0) == size, "send");
      } else {
        close(fd);
        --open;
      }
    }
  }
}

double echo() {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  require(bind(listener, reinterpret_cast<sockaddr*>(&address), size) == 0, "bind");
  require(listen(listener, echo_connections) == 0, "listen");
  require(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size) == 0, "getsockname");
  const std::jthread server(echo_server, listener);
  return echo_client(ntohs(address.sin_port));
}

double measure(Task (*workload)(Long), Long count, Long checksum) {
  return best(count, checksum, [=] { return run(workload(count)); });
}

double measure_skynet(Order order) {
  return best(1'111'111, sum_below(1'000'000), [=] { return run(skynet(order)); });
}

double measure_generator(Long count) {
  return best(count, sum_below(count), [=] { return sum_of(range(count)); });
}

double measure_flow(Long count) {
  return best(count, flow_checksum, [=] { return sum_of(filtered(mapped(range(count)))); });
}

double measure_cancel(Sample (*workload)(Long), Long count) {
  return best_sample(count, 3 * count, [=] { return workload(count); });
}

constexpr Workload workloads[] = {
    {"call", "ns/call", [] { return measure(call, 10'000'000, sum_below(10'000'000)); }},
    {"generator", "ns/item", [] { return measure_generator(10'000'000); }},
    {"yield", "ns/yield", [] { return measure(yield, 2'000'000, 2'000'000); }},
    {"spawn", "ns/child", [] { return measure(spawn, 1'000'000, sum_below(1'000'000)); }},
    {"skynet_1t", "ns/task", [] { return measure_skynet(Order::lifo); }},
    {"skynet_fifo", "ns/task", [] { return measure_skynet(Order::fifo); }},
    {"pingpong_1t", "ns/trip", [] { return measure(pingpong, 200'000, sum_below(200'000)); }},
    {"flow", "ns/item", [] { return measure_flow(10'000'000); }},
    {"flow_push", "ns/item", [] { return measure(flow_push, 10'000'000, flow_checksum); }},
    {"timeout", "ns/op", [] { return measure(timeout, 200'000, sum_below(200'000)); }},
    {"cancel", "ns/child", [] { return measure_cancel(cancel<false>, 100'000); }},
    {"cancel_throw", "ns/child", [] { return measure_cancel(cancel<true>, 100'000); }},
    {"parked", "bytes", [] { return parked(1'000'000); }},
    {"echo", "ns/trip", echo},
};

}  // namespace

int main(int argc, char** argv) { return run_workloads(workloads, argc, argv); }

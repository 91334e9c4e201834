// The floor's runtime: bare C++20 coroutines on one thread, with a free-list frame allocator and no
// features (no Job, no context, no atomics).

#pragma once

#include <algorithm>
#include <coroutine>
#include <cstddef>
#include <exception>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "measure.hpp"

// Unnamed, so that the compiler sees every use of the runtime and optimises it fully.
namespace {

using namespace peer;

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

}  // namespace

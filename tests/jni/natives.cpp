// The native methods of java/Natives.java.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include <galpi/fiber.hpp>
#include <galpi/flow/filter.hpp>
#include <galpi/flow/terminals.hpp>
#include <galpi/jni.hpp>
#include <galpi/job/current.hpp>
#include <galpi/job/owned_scope.hpp>

namespace {

using namespace galpi;
using std::int64_t;

std::atomic<int> live_count{0};
std::atomic<int64_t> emitted_count{0};

struct Tracked {
  Tracked() noexcept { ++live_count; }
  Tracked(const Tracked& /*other*/) noexcept { ++live_count; }
  ~Tracked() { --live_count; }
};

// Whoever does not wait for this destructor sees the object alive.
struct SlowToGo {
  SlowToGo() = default;
  SlowToGo(const SlowToGo&) = delete;
  ~SlowToGo() { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }

  Tracked tracked;
};

struct Point {
  int x;
  std::string label;
  Tracked tracked;
};

struct Custom : std::runtime_error {
  using std::runtime_error::runtime_error;

  Tracked tracked;
};

}  // namespace

template <>
struct galpi::JavaConverter<Point> {
  static constexpr const char* java_class = "Natives$Point";

  static Point from_java(JNIEnv* env, jobject point) {
    return {call_java<int>(env, point, "x"), call_java<std::string>(env, point, "label"), {}};
  }
  static jobject to_java(JNIEnv* env, const Point& point) {
    return new_java_object(env, java_class, point.x, point.label);
  }
};

namespace {

using Callback = std::function<void()>;
using Lambda = std::function<Task<std::string>(std::string)>;

int live() { return live_count; }
int64_t emitted() { return emitted_count; }

// Values

template <class T>
T same(T value) {
  return value;
}

int size_of(const std::string& text) { return static_cast<int>(text.size()); }

std::vector<JavaObject> primitives(bool z, std::int8_t b, std::int16_t s, char16_t c, int i,
                                   int64_t j, float f, double d) {
  return with_jni([&](JNIEnv* env) {
    const auto through_box = [env]<class T>(T value) {
      return JavaObject(env, to_java(env, from_java<T>(env, to_java(env, value))));
    };
    return std::vector{through_box(z), through_box(b), through_box(s), through_box(c),
                       through_box(i), through_box(j), through_box(f), through_box(d)};
  });
}

std::shared_ptr<Point> new_point(int x) { return std::make_shared<Point>(Point{x, "", {}}); }
std::shared_ptr<Tracked> new_other() { return std::make_shared<Tracked>(); }
int x_of(const std::shared_ptr<Point>& point) { return point->x; }

// Exceptions

void throw_nested(const std::string& message) {
  try {
    throw std::out_of_range("inner");
  } catch (...) {
    std::throw_with_nested(Custom(message));
  }
}

void throw_int() { throw 7; }

std::string catch_from(const Callback& callback) {
  try {
    callback();
    return "nothing";
  } catch (const Custom& error) {
    return std::string("Custom ") + error.what();
  } catch (const JavaException& error) {
    return error.what() + (" <- " + describe_error(error.cause()));
  }
}

// Tasks

Task<std::string> greet(const std::string& name) {
  co_await yield();
  co_return "hello " + name;
}

Task<> nothing() { co_return; }

Task<> hang() {
  const SlowToGo slow;
  co_await await_cancellation();
}

Task<> fail_in_cleanup() {
  return try_finally(hang(), [] { throw Custom("cleanup"); });
}

Task<> fail_twice() {
  return try_finally([] { throw Custom("body"); }, [] { throw Custom("cleanup"); });
}

Task<> cancel_itself() {
  const Job job = co_await current_job();
  job.cancel();
}

Task<Point> moved(Point point) {
  ++point.x;
  co_return point;
}

template <class T>
Task<T> await_task(Task<T> task) {
  const Tracked tracked;
  co_return co_await task;
}

Task<std::string> call_lambda(const Lambda& lambda, std::string argument) {
  const Tracked tracked;
  co_return co_await lambda(argument);
}

Task<std::string> call_supplier(std::function<Task<std::string>()> supplier) {
  co_return co_await supplier();
}

Task<int> call_with_two(const std::function<Task<int>(int, int)>& lambda) { return lambda(5, 2); }

Task<int> in_a_fiber(std::function<int(int, int)> add) {
  const auto body = [add = std::move(add)] {
    const int first = add(1, 2);
    this_fiber::await(yield());
    return add(first, 4);
  };
  return in_fiber(body);
}

// With `cancels`, C++ cancels the job from another thread while it completes.
Task<Point> race(Point point, Task<JavaObject> gate, bool cancels) {
  static CoroutineScope& canceller = *new CoroutineScope(dispatchers::io());
  const Job job = co_await current_job();
  if (cancels) canceller.launch([job] { job.cancel(); });
  const JavaObject held = co_await gate;
  co_return point;
}

// Flows

auto count_to(int64_t count) {
  emitted_count = 0;
  return flow<int64_t>([count](FlowCollector<int64_t>& out) -> Task<> {
    const SlowToGo slow;
    for (int64_t value = 0; value < count; ++value) {
      emitted_count.store(value + 1, std::memory_order_relaxed);
      co_await out.emit(value);
    }
  });
}

Flow<std::string> words_then(bool fails) {
  return flow<std::string>([fails](FlowCollector<std::string>& out) -> Task<> {
    const SlowToGo slow;
    co_await out.emit("one");
    co_await out.emit("two");
    if (fails) throw Custom("after two");
    co_await await_cancellation();
  });
}

Flow<std::string> fails_to_stop() {
  return flow<std::string>([](FlowCollector<std::string>& out) {
    return try_finally([&out] { return out.emit_all(words_then(false)); },
                       [] { throw Custom("cleanup"); });
  });
}

Task<int64_t> sum_until(Flow<int64_t> source, int64_t end) {
  int64_t sum = 0;
  co_await (source | flows::take_while([end](int64_t value) { return value != end; }) |
            flows::collect([&](int64_t value) { sum += value; }));
  co_return sum;
}

MutableStateFlow<int>& state_cell() {
  static MutableStateFlow<int> cell(0);
  return cell;
}
StateFlow<int> state() { return state_cell(); }
void set_state(int value) { state_cell().set(value); }

// Generators

Generator<int> stackless(int count, Callback before_each) {
  const Tracked tracked;
  for (int index = 1; index <= count; ++index) {
    before_each();
    co_yield index * 10;
  }
}

StackfulGenerator<int> stackful(int count, Callback before_each) {
  return StackfulGenerator<int>([count, before_each = std::move(before_each)](auto& yield) {
    const Tracked tracked;
    for (int index = 1; index <= count; ++index) {
      before_each();
      yield(index * 10);
    }
  });
}

// From a plain thread, which has never seen Java.
Point from_new_thread(Point point) {
  std::thread([&] {
    point.label = with_jni(
        [&](JNIEnv* env) { return call_java<std::string>(env, to_java(env, point), "toString"); });
  }).join();
  return point;
}

void bind_size_of_as(const std::string& name) {
  with_jni([&](JNIEnv* env) {
    JavaVM* vm = nullptr;
    env->GetJavaVM(&vm);
    if (bind_natives(vm, "Natives", {native_method<size_of>(name.c_str())}) != JNI_ERR) {
      throw std::logic_error("it was accepted");
    }
  });
}

// It is destroyed while the process exits, before galpi has heard of that.
void keep_for_ever(const JavaObject& object) { static const JavaObject kept = object; }

}  // namespace

extern "C" JNIEXPORT jint JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  return bind_natives(vm, "Natives",
                      {native_method<live>("live"),
                       native_method<emitted>("emitted"),
                       native_method<same<std::string>>("sameUtf8"),
                       native_method<same<std::u16string>>("sameUtf16"),
                       native_method<same<std::vector<std::byte>>>("sameBytes"),
                       native_method<same<std::vector<double>>>("sameDoubles"),
                       native_method<same<std::vector<std::optional<Point>>>>("samePoints"),
                       native_method<same<JavaObject>>("sameObject"),
                       native_method<size_of>("sizeOf"),
                       native_method<primitives>("primitives"),
                       native_method<new_point>("newPoint"),
                       native_method<new_other>("newOther"),
                       native_method<x_of>("xOf"),
                       native_method<throw_nested>("throwNested"),
                       native_method<throw_int>("throwInt"),
                       native_method<catch_from>("catchFrom"),
                       native_method<greet>("greet"),
                       native_method<nothing>("nothing"),
                       native_method<hang>("hang"),
                       native_method<fail_in_cleanup>("failInCleanup"),
                       native_method<fail_twice>("failTwice"),
                       native_method<cancel_itself>("cancelItself"),
                       native_method<moved>("moved"),
                       native_method<await_task<int>>("awaitInt"),
                       native_method<call_lambda>("callLambda"),
                       native_method<call_supplier>("callSupplier"),
                       native_method<call_with_two>("callWithTwo"),
                       native_method<in_a_fiber>("inAFiber"),
                       native_method<race>("race"),
                       native_method<count_to>("countTo"),
                       native_method<words_then>("wordsThen"),
                       native_method<fails_to_stop>("failsToStop"),
                       native_method<sum_until>("sumUntil"),
                       native_method<state>("state"),
                       native_method<set_state>("setState"),
                       native_method<stackless>("stackless"),
                       native_method<stackful>("stackful"),
                       native_method<from_new_thread>("fromNewThread"),
                       native_method<bind_size_of_as>("bindSizeOfAs"),
                       native_method<keep_for_ever>("keepForEver")});
}

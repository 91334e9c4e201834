// What the state machines in this file have in common. Added by `galpi lower`.
#ifndef GALPI_LOWERED_MACHINE
#define GALPI_LOWERED_MACHINE
#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <utility>

// A state machine declares each variable again, need not use all that it declares, and keeps
// constants in variables, whose conversions may seem to lose something.
#define GALPI_LOWERED_PRAGMA(text) _Pragma(#text)
#define GALPI_LOWERED_ALLOW(warning) GALPI_LOWERED_PRAGMA(GCC diagnostic ignored warning)
// clang-format off
#define GALPI_LOWERED_BEGIN _Pragma("GCC diagnostic push") \
  GALPI_LOWERED_ALLOW("-Wpragmas") GALPI_LOWERED_ALLOW("-Wunknown-warning-option") \
  GALPI_LOWERED_ALLOW("-Wshadow") GALPI_LOWERED_ALLOW("-Wshadow-all") \
  GALPI_LOWERED_ALLOW("-Wunused") GALPI_LOWERED_ALLOW("-Wunused-variable") \
  GALPI_LOWERED_ALLOW("-Wunused-value") GALPI_LOWERED_ALLOW("-Wunused-parameter") \
  GALPI_LOWERED_ALLOW("-Wunused-local-typedefs") GALPI_LOWERED_ALLOW("-Wunused-but-set-variable") \
  GALPI_LOWERED_ALLOW("-Wunevaluated-expression") GALPI_LOWERED_ALLOW("-Wmaybe-uninitialized") \
  GALPI_LOWERED_ALLOW("-Winit-list-lifetime") GALPI_LOWERED_ALLOW("-Wunused-label") \
  GALPI_LOWERED_ALLOW("-Wcomma") GALPI_LOWERED_ALLOW("-Wconversion") \
  GALPI_LOWERED_ALLOW("-Wsign-conversion") GALPI_LOWERED_ALLOW("-Wuseless-cast") \
  GALPI_LOWERED_ALLOW("-Wduplicated-branches") GALPI_LOWERED_ALLOW("-Wstringop-overflow") \
  GALPI_LOWERED_ALLOW("-Wnon-c-typedef-for-linkage")
// clang-format on
#define GALPI_LOWERED_END _Pragma("GCC diagnostic pop")

// Clang lets only a coroutine, or a function with this mark, return a [[clang::coro_return_type]].
#if __has_attribute(coro_wrapper)
#define GALPI_LOWERED_WRAPPER __attribute__((coro_wrapper))
#else
#define GALPI_LOWERED_WRAPPER
#endif

GALPI_LOWERED_BEGIN
namespace galpi_lowered {

// The coroutine to run after this one has suspended, if any.
using Next = std::coroutine_handle<>;

// What a resume function returns when it has run past its final suspension point.
inline Next ended() noexcept { return Next::from_address(reinterpret_cast<void*>(1)); }

// Gives a lambda a signature, and so a symbol, that none of the user's has.
struct Private {};

// Stands for a variable inside decltype.
template <class T>
T& lvalue() noexcept;

// Room for one object, whose life is begun and ended by hand.
template <class T>
struct Slot {
  operator void*() noexcept { return bytes; }
  T* operator->() noexcept { return static_cast<T*>(static_cast<void*>(bytes)); }
  T& operator*() noexcept { return *operator->(); }
  alignas(T) unsigned char bytes[sizeof(T)];
};

template <class Reference>
  requires std::is_reference_v<Reference>
struct Slot<Reference> {
  void bind(Reference object) noexcept { pointer = __builtin_addressof(object); }
  auto* operator->() noexcept { return pointer; }
  auto& operator*() noexcept { return *pointer; }
  std::remove_reference_t<Reference>* pointer;
};

// The same for a class with no destructor to run, which this compiler must agree with.
template <class T>
  requires(std::is_trivially_destructible_v<T> || !std::is_destructible_v<T>)
using TrivialSlot = Slot<T>;

// `new Box<T>{x}` initialises as `T t = x` does.
template <class T>
struct Box {
  T value;
};

template <class T>
void* place_of(T& member) noexcept {
  return const_cast<std::remove_cv_t<T>*>(__builtin_addressof(member));
}

template <class T>
void destroy(T& object) noexcept(std::is_nothrow_destructible_v<T>) {
  if constexpr (std::is_array_v<T>) {
    for (std::size_t i = std::extent_v<T>; i > 0; --i) galpi_lowered::destroy(object[i - 1]);
  } else {
    object.~T();
  }
}

// How a frame must begin for std::coroutine_handle to work on it.
struct Entries {
  void (*resume)(void*);
  void (*destroy)(void*);
};

// `Objects` is the number of objects in the frame that have a destructor to run. They are
// numbered in the order of their construction.
template <class PromiseType, unsigned Objects>
struct Header : Entries {
  using Promise = PromiseType;
  Header() noexcept {}  // NOLINT(modernize-use-equals-default): that would zero the promise
  auto handle() noexcept { return std::coroutine_handle<Promise>::from_address(this); }
  void finish() noexcept { resume = nullptr; }

  template <class T>
  void keep(unsigned number, T* /*constructed*/) noexcept {
    alive[number] = true;
  }
  bool holds_any() const noexcept {
    bool any = false;
    for (const bool is_alive : alive) any |= is_alive;
    return any;
  }
  bool forget(unsigned number) noexcept {
    // GCC merges this function across frames, and would then warn of a smaller one's bounds.
    bool* const is_alive = alive + number;
    if (!*is_alive) return false;
    *is_alive = false;
    return true;
  }
  template <class T>
  void drop(unsigned number, T& object) noexcept(std::is_nothrow_destructible_v<T>) {
    if (forget(number)) galpi_lowered::destroy(object);
  }

  Slot<Promise> promise;
  unsigned label = 0;            // A narrower one makes the shortest machines much slower.
  bool alive[Objects + 1] = {};  // As bits, each change would wait for the last.
};

// One run, from a label to the next suspension. It is on the stack, because the frame may be gone
// as soon as await_suspend has been called.
//
// That call may give nothing, a bool or a handle, and which may depend on the compiler.
// `(await_suspend(...), run)` takes any of them.
struct Run {
  friend Run& operator,(bool does_suspend, Run& run) noexcept {
    run.goes_on = !does_suspend;
    return run;
  }
  template <class Promise>
  friend Run& operator,(std::coroutine_handle<Promise> other, Run& run) noexcept {
    run.next = other;
    return run;
  }
  bool suspends() noexcept {
    suspended = !goes_on;
    goes_on = false;
    return suspended;
  }

  unsigned label;
  bool suspended = false;
  bool goes_on = false;
  Next next = nullptr;
};

// Destroys the objects from number `first` on, when an exception leaves their `try` block.
template <class Frame>
struct Unwind {
  ~Unwind() noexcept(false) {
    if (!run.suspended && frame.holds_any()) frame.unwind(first);
  }
  Frame& frame;
  const Run& run;
  unsigned first;
};

// The resume entry of every machine that can hand over to another coroutine. It runs such machines
// one after another, so the stack does not grow. Each keeps its step just before its frame.
using Step = Next (*)(void*);
[[gnu::visibility("default")]] inline void trampoline(void* frame) {
  do {
    frame = static_cast<Step*>(frame)[-1](frame).address();
    if (frame == nullptr) return;
  } while (static_cast<Entries*>(frame)->resume == &trampoline);
  Next::from_address(frame).resume();
}

// Clang calls a coroutine's entries with a convention of its own, and deletes the call if it
// sees an ordinary function there.
inline auto opaque(void (*entry)(void*)) noexcept {
  __asm__("" : "+r"(entry));
  return entry;
}

enum class HandsOver : bool { no, yes };

// A frame, together with its resume function and whatever that captured.
template <class FrameType, class Resume, HandsOver Mode>
struct Machine {
  using Frame = FrameType;
  using Promise = typename Frame::Header::Promise;
  static constexpr std::size_t offset = Mode == HandsOver::yes ? alignof(Frame) : 0;
  static constexpr std::size_t size() noexcept { return offset + sizeof(Machine); }

  template <class... Parameters>
  explicit Machine(const Resume& function, Parameters&&... parameters)
      : frame(std::forward<Parameters>(parameters)...), body(function) {
    if constexpr (Mode == HandsOver::yes) {
      static_cast<Step*>(static_cast<void*>(this))[-1] = &step;
      frame.resume = opaque(&trampoline);
    } else {
      frame.resume = opaque([](void* self) {
        if (const Next next = step(self)) next.resume();
      });
    }
    frame.destroy = opaque(&destroy);
  }

  static Next step(void* self) {
    auto* machine = static_cast<Machine*>(self);
    const Next next = machine->body(machine->frame);
    if (next != ended()) return next;
    release(machine);
    return nullptr;
  }

  static void destroy(void* self) {
    auto* machine = static_cast<Machine*>(self);
    if (machine->frame.holds_any()) machine->frame.unwind(0);
    release(machine);
  }

  static void release(Machine* machine) {
    galpi_lowered::destroy(*machine->frame.promise);
    machine->~Machine();
    deallocate(static_cast<unsigned char*>(static_cast<void*>(machine)) - offset);
  }

  static void deallocate(void* memory) noexcept {
    if constexpr (requires { Promise::operator delete(memory, size()); }) {
      Promise::operator delete(memory, size());
    } else if constexpr (requires { Promise::operator delete(memory); }) {
      Promise::operator delete(memory);
    } else {
#ifdef __cpp_sized_deallocation
      ::operator delete(memory, size());
#else
      ::operator delete(memory);
#endif
    }
  }

  Frame frame;
  [[no_unique_address]] Resume body;
};

// Owns a new frame until the coroutine first suspends, and undoes what is built of it if an
// exception reaches the caller before that.
template <class Machine>
struct Ramp {
  ~Ramp() {
    if (has_promise) {
      Machine::destroy(machine);
    } else if (memory != nullptr) {
      if (machine != nullptr) machine->~Machine();
      Machine::deallocate(memory);
    }
  }
  void* memory;
  Machine* machine = nullptr;
  bool has_promise = false;
};

template <class Machine, class... Arguments>
typename Machine::Frame& create(Ramp<Machine>& ramp, Arguments&&... arguments) {
  void* place = static_cast<unsigned char*>(ramp.memory) + Machine::offset;
  ramp.machine = ::new (place) Machine(std::forward<Arguments>(arguments)...);
  return ramp.machine->frame;
}

// Runs the coroutine from a destructor: after the result has been built in the caller's place, so
// that it need not be movable.
template <class Machine, class Begin>
struct Starter {
  ~Starter() noexcept(false) {
    if (begin == nullptr) return;
    const Next next = run();
    ramp.memory = nullptr;
    ramp.has_promise = false;
    if (next) next.resume();
  }
  Next run() {
#ifdef __cpp_exceptions
    try {
#endif
      const Next next = (*begin)(Run{0});
      return next && next.address() == ramp.machine ? Machine::step(ramp.machine) : next;
#ifdef __cpp_exceptions
    } catch (...) {
      ramp.machine->frame.destroy = opaque([](void*) {});  // The ramp does it, not the result.
      throw;
    }
#endif
  }
  Ramp<Machine>& ramp;
  Begin* begin;
};

// `begin` awaits initial_suspend(), and returns the coroutine itself if that is to run at once.
template <class Result, class Machine, class Begin>
GALPI_LOWERED_WRAPPER Result start(Ramp<Machine>& ramp, Begin begin) {
  ramp.has_promise = true;
  auto& promise = *ramp.machine->frame.promise;
  using Object = decltype(promise.get_return_object());
  if constexpr (std::is_same_v<std::remove_cvref_t<Object>, std::remove_cv_t<Result>>) {
    Starter<Machine, Begin> starter{ramp, &begin};
#ifdef __cpp_exceptions
    try {
      return promise.get_return_object();
    } catch (...) {
      starter.begin = nullptr;
      throw;
    }
#else
    return promise.get_return_object();
#endif
  } else {
    auto object = promise.get_return_object();
    Starter<Machine, Begin>{ramp, &begin};
    return static_cast<decltype(object)&&>(object);
  }
}

}  // namespace galpi_lowered
GALPI_LOWERED_END
#endif

// What a watched state machine tells the recorder of `galpi explain --run`, which is linked in.
//
// It includes no header that machine.hpp does not, so that it brings no name into the program.
#ifndef GALPI_LOWERED_WATCH
#define GALPI_LOWERED_WATCH
#include <coroutine>
#include <cstddef>
#include <type_traits>

namespace galpi_lowered::watch {

void created(void* frame, const char* place, std::size_t size) noexcept;
void destroyed(void* frame) noexcept;
std::coroutine_handle<> hands_over(std::coroutine_handle<> next) noexcept;

// One call of a resume function. By its end the frame may be gone, or running on another thread.
class Turn {
 public:
  Turn(void* frame, unsigned label) noexcept;
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  void* frame_;
};

// Copies bytes through the kernel, which fails where a load would crash. A variable may refer to
// something that is gone, or another thread may be changing it.
bool peek(void* copy, const void* original, std::size_t size) noexcept;

struct Event;

// Writes the event of one suspension. What does not fit is cut.
class Values {
 public:
  Values(void* frame, unsigned label) noexcept;
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values();

  [[nodiscard]] bool is_recorded() const noexcept { return event_ != nullptr; }
  void begin(const char* name) noexcept;
  void text(const char* words) noexcept;
  void quoted(const void* characters, std::size_t size, const char* quote) noexcept;
  void number(long long value) noexcept;
  void number(unsigned long long value) noexcept;
  void number(float value) noexcept;
  void number(double value) noexcept;
  void address(const volatile void* value) noexcept;
  void unit(long long numerator, long long denominator) noexcept;

 private:
  Event* event_;
  std::size_t room_ = 0;  // What is left for the current value.
};

// The standard library's types are known by their namespace and their members. No function of the
// user's is ever called.
template <class T>
constexpr bool is_in_std() {
  const char* name = __PRETTY_FUNCTION__;
  while (*name != '=') ++name;
  for (const char* wanted = "= std::"; *wanted != '\0'; ++wanted) {
    if (*name++ != *wanted) return false;
  }
  return true;
}

template <class T>
concept Complete = requires { sizeof(T); };
template <class T>
concept Standard = std::is_class_v<T> && is_in_std<T>() && Complete<T>;
template <class T>
concept Character = std::is_same_v<T, char> || std::is_same_v<T, char8_t>;
template <class T>
concept Pair = Standard<T> && requires { typename T::first_type; };
template <class T>
concept Duration = Standard<T> && std::is_arithmetic_v<typename T::rep> &&
                   requires(const T& value) { value.count(); };
template <class T>
concept Optional = Standard<T> && sizeof(T) <= 1024 && requires(const T& value) {
  value.has_value();
  *value;
} && !std::is_void_v<typename T::value_type>;
template <class T>
concept SmartPointer = Standard<T> && requires(const T& value) {
  typename T::element_type;
  requires std::is_pointer_v<decltype(value.get())>;
};
template <class T>
concept Contiguous = Standard<T> && Complete<typename T::value_type> &&
                     (requires { typename T::traits_type; } || requires { typename T::pointer; }) &&
                     requires(const T& value) { value.data() + value.size(); };
template <class T>
concept InPlaceArray = Contiguous<T> && std::is_aggregate_v<T>;
template <class T>
concept Container = Standard<T> && Complete<typename T::value_type> && requires(const T& value) {
  typename T::allocator_type;
  value.size();
};

template <class T>
concept Printable = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_pointer_v<T> ||
                    std::is_bounded_array_v<T> || Pair<T> || Duration<T> || Optional<T> ||
                    SmartPointer<T> || Contiguous<T> || Container<T>;

template <class T>
void print(Values& out, const T* object) noexcept;

template <class T>
void print_number(Values& out, T value) noexcept {
  if constexpr (std::is_same_v<T, float>) {
    out.number(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    out.number(static_cast<double>(value));
  } else if constexpr (sizeof(T) > sizeof(long long)) {
    out.text("about ");
    out.number(static_cast<double>(value));
  } else {
    out.number(std::conditional_t<std::is_signed_v<T>, long long, unsigned long long>{value});
  }
}

inline void print_size(Values& out, std::size_t size) noexcept {
  print_number(out, size);
  out.text(size == 1 ? " element" : " elements");
}

template <class T>
void print_elements(Values& out, const T* first, std::size_t size) noexcept {
  constexpr std::size_t most = 8;
  if constexpr (Printable<std::remove_cv_t<T>>) {
    out.text("[");
    for (std::size_t i = 0; i < size && i < most; ++i) {
      if (i > 0) out.text(", ");
      watch::print(out, first + i);
    }
    out.text(size > most ? ", ...] " : "]");
    if (size <= most) return;
  }
  print_size(out, size);
}

// `value` is a copy of an object's bytes, so only what it points to is still the program's.
template <class T>
void print_copy(Values& out, const T& value) noexcept {
  if constexpr (std::is_same_v<T, bool>) {
    // It may not have been initialised, and then need not be 0 or 1.
    out.text(*reinterpret_cast<const unsigned char*>(&value) != 0 ? "true" : "false");
  } else if constexpr (Character<T>) {
    out.quoted(&value, 1, "'");
  } else if constexpr (std::is_arithmetic_v<T>) {
    watch::print_number(out, value);
  } else if constexpr (std::is_enum_v<T>) {
    watch::print_number(out, __builtin_bit_cast(std::underlying_type_t<T>, value));
  } else if constexpr (std::is_pointer_v<T>) {
    out.address(__builtin_bit_cast(const void*, value));
  } else if constexpr (Duration<T>) {
    watch::print_number(out, value.count());
    out.unit(T::period::num, T::period::den);
  } else if constexpr (Optional<T>) {
    if (value.has_value()) return watch::print(out, __builtin_addressof(*value));
    out.text("no value");
  } else if constexpr (SmartPointer<T>) {
    watch::print_copy(out, value.get());
  } else if constexpr (!Contiguous<T>) {
    print_size(out, value.size());  // Its nodes cannot be followed without loading from them.
  } else if constexpr (Character<typename T::value_type> && requires { typename T::traits_type; }) {
    out.quoted(value.data(), value.size(), "\"");
  } else {
    watch::print_elements(out, value.data(), value.size());
  }
}

template <class T>
void print(Values& out, const T* object) noexcept {
  using Plain = std::remove_cv_t<T>;
  if constexpr (!Printable<Plain>) {
    out.text("{...}");
  } else if constexpr (std::is_array_v<Plain>) {
    watch::print_elements(out, *object, std::extent_v<Plain>);
  } else if constexpr (InPlaceArray<Plain>) {
    const auto* array = const_cast<const Plain*>(object);
    watch::print_elements(out, array->data(), array->size());
  } else if constexpr (Pair<Plain>) {
    out.text("(");
    watch::print(out, __builtin_addressof(object->first));
    out.text(", ");
    watch::print(out, __builtin_addressof(object->second));
    out.text(")");
  } else {
    alignas(Plain) unsigned char bytes[sizeof(Plain)] = {};  // NOLINT(bugprone-sizeof-expression)
    if (!peek(bytes, const_cast<const Plain*>(object), sizeof bytes)) return out.text("unreadable");
    watch::print_copy(out, *reinterpret_cast<const Plain*>(bytes));
  }
}

template <class T>
struct Local {
  const char* name;
  const T& object;
};

template <class T>
Local(const char*, const T&) -> Local<T>;

template <class T>
void print_local(Values& out, const Local<T>& local) noexcept {
  if constexpr (Printable<std::remove_cv_t<T>>) {
    out.begin(local.name);
    watch::print(out, __builtin_addressof(local.object));
  }
}

template <class... T>
void suspending(void* frame, unsigned label, const Local<T>&... locals) noexcept {
  Values out(frame, label);
  if (out.is_recorded()) (watch::print_local(out, locals), ...);
}

}  // namespace galpi_lowered::watch
#endif

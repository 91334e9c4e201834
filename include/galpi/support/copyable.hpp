#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

// A standard container claims a copy constructor whatever its elements are, and so does whatever
// holds one. The error comes only when that constructor is compiled.

namespace galpi::detail {

template <class... T>
struct Parts {};

/// std::is_copy_constructible, but it looks into containers, the standard wrappers and the fields
/// of a plain struct. A class with private members or constructors is taken at its word. `Outer`
/// lists the types that it is looking into already, since a tree holds its own type.
template <class T, class Outer = Parts<>>
constexpr bool is_copyable();

/// What copying a wrapper copies, or void if T is no wrapper.
template <class T>
struct PartsOf : std::type_identity<void> {};
template <class T>
struct PartsOf<std::optional<T>> : std::type_identity<Parts<T>> {};
template <class T, std::size_t Size>
struct PartsOf<std::array<T, Size>>
    : std::type_identity<std::conditional_t<Size != 0, Parts<T>, void>> {};
template <class First, class Second>
struct PartsOf<std::pair<First, Second>> : std::type_identity<Parts<First, Second>> {};
template <class... T>
struct PartsOf<std::tuple<T...>> : std::type_identity<Parts<T...>> {};
template <class... T>
struct PartsOf<std::variant<T...>> : std::type_identity<Parts<T...>> {};

template <class T>
concept Container = requires {
  typename T::allocator_type;
  typename T::value_type;
};

template <class T, class Argument>
inline constexpr bool has_argument = false;
template <template <class...> class Template, class... Arguments, class Argument>
inline constexpr bool has_argument<Template<Arguments...>, Argument> =
    (std::is_same_v<Arguments, Argument> || ...);

/// It has the members of a container, but may be derived from one so as to clone the elements.
template <class T>
concept DoubtfulContainer = Container<T> && !has_argument<T, typename T::allocator_type>;

template <class T>
concept ContainerAdapter = !Container<T> && has_argument<T, typename T::container_type> &&
                           requires(T& adapter) { adapter.pop(); };
template <class T>
concept Expected = !Container<T> && !ContainerAdapter<T> && requires {
  typename T::unexpected_type;
  typename T::value_type;
  typename T::error_type;
};

template <Container T>
struct PartsOf<T> : std::type_identity<Parts<typename T::value_type>> {};
template <ContainerAdapter T>
struct PartsOf<T> : std::type_identity<Parts<typename T::container_type>> {};
template <Expected T>
struct PartsOf<T> : std::type_identity<Parts<typename T::value_type, typename T::error_type>> {};

template <class T, class Outer>
struct Inside;
template <class T, class... Outer>
struct Inside<T, Parts<Outer...>> {
  static constexpr bool is_repeat = (std::is_same_v<T, Outer> || ...);
  /// What holds a doubtful container is taken at its word, unless that is a container too.
  static constexpr bool is_trusted = DoubtfulContainer<T> && !(Container<Outer> && ...);
  using Path = Parts<T, Outer...>;
};

template <class Path, class... T>
constexpr bool are_copyable(Parts<T...> /*parts*/) {
  return (is_copyable<T, Path>() && ...);
}

/// An initializer does not stand for the whole struct, nor for itself, which std::any asks about.
template <class Field, class Struct, class Initializer>
concept FieldOf = !std::is_same_v<Field, Struct> && !std::is_same_v<Field, Initializer>;

/// Initializes any field of a `Struct`.
template <class Struct>
struct AnyField {
  template <FieldOf<Struct, AnyField> Field>
  operator Field() const;
};

/// A part that does not even claim a copy constructor is a base that keeps it protected, as
/// std::enable_shared_from_this does. Or else the struct would not claim one either.
template <class Field, class Path>
concept OnlySeemsCopyable = !is_copyable<Field, Path>() && std::is_copy_constructible_v<Field>;

/// As AnyField, unless the field cannot be copied.
template <class Struct, class Path>
struct CopyableField {
  template <FieldOf<Struct, CopyableField> Field>
    requires(!OnlySeemsCopyable<Field, Path>)
  operator Field() const;
  template <FieldOf<Struct, CopyableField> Field>
    requires OnlySeemsCopyable<Field, Path>
  operator Field() const = delete;
};

template <class Struct, class Field, std::size_t... Place>
concept MadeOf = requires(Field* fields) { ::new Struct(std::move(fields[Place])...); };

/// A struct that cannot be assigned may have a reference, which would look like a field.
template <class T>
concept AssignableStruct = std::is_aggregate_v<T> && std::is_move_assignable_v<T>;

/// The compiler keeps its first answer, and T may be defined later. So each `Path` asks anew.
template <class T, class Path, class = void>
inline constexpr bool is_complete = false;
template <class T, class Path>
inline constexpr bool is_complete<T, Path, std::void_t<decltype(alignof(T))>> = true;

inline constexpr std::size_t most_fields_examined = 24;

/// Finds the longest list of initializers that the struct takes, and tries copyable ones for it.
template <class Struct, class Path, std::size_t... Place>
constexpr bool has_copyable_fields(std::index_sequence<Place...> /*fields*/) {
  if constexpr (sizeof...(Place) == 0) {
    return true;
  } else if constexpr (MadeOf<Struct, AnyField<Struct>, Place...>) {
    return MadeOf<Struct, CopyableField<Struct, Path>, Place...>;
  } else {
    return has_copyable_fields<Struct, Path>(std::make_index_sequence<sizeof...(Place) - 1>());
  }
}

template <class T, class Outer>
constexpr bool is_copyable() {
  using Bare = std::remove_cv_t<T>;
  using Path = typename Inside<Bare, Outer>::Path;
  if constexpr (Inside<Bare, Outer>::is_repeat || !is_complete<T, Path>) {
    return true;
  } else if constexpr (!std::is_copy_constructible_v<T> ||
                       std::is_trivially_copy_constructible_v<T> ||
                       Inside<Bare, Outer>::is_trusted) {
    return std::is_copy_constructible_v<T>;
  } else if constexpr (!std::is_void_v<typename PartsOf<Bare>::type>) {
    return are_copyable<Path>(typename PartsOf<Bare>::type());
  } else {
    constexpr std::size_t fields = AssignableStruct<Bare> ? most_fields_examined : 0;
    return has_copyable_fields<Bare, Path>(std::make_index_sequence<fields>());
  }
}

}  // namespace galpi::detail

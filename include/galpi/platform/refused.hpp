#pragma once

// GALPI_REFUSED("remedy") stands for `= delete` on a template, or on a member of one. A concept
// finds such a function missing, and a call gets the remedy in the first line of its error.

#if defined(__clang__) && defined(__cpp_deleted_function)
// clang-format off
#define GALPI_REFUSED(remedy)                                   \
  _Pragma("clang diagnostic push")                              \
  _Pragma("clang diagnostic ignored \"-Wc++26-extensions\"")    \
  = delete(remedy)                                              \
  _Pragma("clang diagnostic pop")
// clang-format on
#else
// GCC prints the signature of a deleted function, with its constraint. It escapes an apostrophe, so
// a remedy has none.
#define GALPI_REFUSED(remedy) requires(::galpi::detail::advise(remedy)) = delete
#endif

namespace galpi::detail {

constexpr bool advise(const char* /*remedy*/) noexcept { return true; }

/// The bases and overloads that are only there to refuse a mistake. They have a namespace of their
/// own, so that deriving from one does not open all of `detail` to argument-dependent lookup.
///
/// An overload `f(NoThing, ...)` loses to every other that fits. If none does, the error comes from
/// a refused constructor of NoThing, and is not followed by a list of candidates.
namespace refusals {}

}  // namespace galpi::detail

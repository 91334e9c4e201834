#pragma once

// What galpi asks of a compiler beyond standard C++. Where one lacks it, a macro is empty.

#if defined(__GNUC__) && !defined(_WIN32)
/// A class that is thrown. Some standard libraries tell types apart by their symbols' addresses.
#define GALPI_EXCEPTION [[gnu::visibility("default")]]
/// Something of which each program and shared library has its own.
#define GALPI_PER_LIBRARY [[gnu::visibility("hidden")]]
#else
#define GALPI_EXCEPTION
#define GALPI_PER_LIBRARY
#endif

// What galpi's shared libraries export. Its static ones export nothing from a plug-in that links
// them, so that no other copy of galpi can replace some of their functions.
#if defined(__GNUC__) && !defined(_WIN32) && !defined(GALPI_STATIC)
#define GALPI_API [[gnu::visibility("default")]]
#define GALPI_C_API __attribute__((visibility("default")))
#else
#define GALPI_API
#define GALPI_C_API
#endif

#if defined(__GNUC__) || defined(__clang__)
#define GALPI_NOINLINE [[gnu::noinline]]
#define GALPI_ALWAYS_INLINE [[gnu::always_inline]]
#define GALPI_COLD [[gnu::cold]]
#define GALPI_RETURNS_NONNULL [[gnu::returns_nonnull]]
#define GALPI_WARN_UNUSED [[gnu::warn_unused]]
#define GALPI_KEPT [[gnu::used]]
#define GALPI_PREFETCH(address) __builtin_prefetch(address)
#define GALPI_UNAVAILABLE(message) __attribute__((unavailable(message)))
#else
#define GALPI_NOINLINE __declspec(noinline)
#define GALPI_ALWAYS_INLINE
#define GALPI_COLD
#define GALPI_RETURNS_NONNULL
#define GALPI_WARN_UNUSED
#define GALPI_KEPT
#define GALPI_PREFETCH(address) static_cast<void>(address)
#define GALPI_UNAVAILABLE(message) [[deprecated(message)]]
#endif

// Functions that run when their library is unloaded, and also at exit: the first before its static
// objects are destroyed, and the second after. Elsewhere a library with galpi in it stays loaded.
#ifdef __ELF__
#define GALPI_BEFORE_UNLOADING [[gnu::destructor]]
#define GALPI_AFTER_UNLOADING [[gnu::destructor(101)]]
#else
#define GALPI_BEFORE_UNLOADING [[maybe_unused]]
#define GALPI_AFTER_UNLOADING [[maybe_unused]]
#endif

/// For a function in a header: as GALPI_AFTER_UNLOADING, but only in a shared library.
#if defined(__PIC__) && !defined(__PIE__)
#define GALPI_AFTER_UNLOADING_ANY_LIBRARY GALPI_AFTER_UNLOADING GALPI_PER_LIBRARY
#else
#define GALPI_AFTER_UNLOADING_ANY_LIBRARY
#endif

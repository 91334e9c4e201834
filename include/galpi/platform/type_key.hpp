#pragma once

#include <typeinfo>

#include <galpi/platform/compiler.hpp>

namespace galpi::detail {

/// Stands for a type, in code that is built with or without RTTI.
class GALPI_API TypeKey {
 public:
  template <class T>
  [[nodiscard]] static TypeKey of() noexcept {
#if defined(__cpp_rtti) || defined(_MSC_VER)
    return TypeKey(typeid(Tag<T>));
#else
    // What is thrown has its type_info even so.
    static const TypeKey key = of_thrown([] { throw Tag<T>(); });
    return key;
#endif
  }

  bool operator==(const TypeKey& other) const noexcept {
    return info_ == other.info_ || is_same_in_another_library(other);
  }

 private:
  template <class T>
  struct Tag {};

  explicit TypeKey(const std::type_info& info) noexcept : info_(&info) {}

  [[nodiscard]] static TypeKey of_thrown(void (*throws)()) noexcept;
  [[nodiscard]] bool is_same_in_another_library(const TypeKey& other) const noexcept;

  const std::type_info* info_;
};

}  // namespace galpi::detail

#pragma once

#include <utility>

#include <galpi/core/pooled.hpp>

namespace galpi::detail {

/// What Scope::make() has made, in a list that its job owns.
struct ScopeObject : Pooled {
  virtual ~ScopeObject() = default;

  ScopeObject* older = nullptr;
};

template <class T>
struct ScopeObjectOf final : ScopeObject {
  template <class... Args>
  explicit ScopeObjectOf(Args&&... args) : object(std::forward<Args>(args)...) {}

  T object;
};

}  // namespace galpi::detail

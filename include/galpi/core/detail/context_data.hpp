#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <galpi/core/detail/resume_guard.hpp>
#include <galpi/core/dispatcher.hpp>
#include <galpi/core/pooled.hpp>
#include <galpi/platform/compiler.hpp>
#include <galpi/platform/type_key.hpp>
#include <galpi/support/ref.hpp>

namespace galpi::detail {

class Coroutine;

/// A context element with its type erased.
struct ContextEntry {
  /// Calls `rest(state)` while the element's on_resume() guard lives.
  using Around = void (*)(const void* element, void (*rest)(void*), void* state);

  template <class Element>
  static ContextEntry of(std::shared_ptr<const Element> element) {
    Around around = nullptr;
    if constexpr (requires { element->on_resume(); }) {
      around = [](const void* erased, void (*rest)(void*), void* state) {
        ResumeGuardOf<Element> guard(*static_cast<const Element*>(erased));
        rest(state);
      };
    }
    return {TypeKey::of<Element>(), std::move(element), around};
  }

  TypeKey key;
  std::shared_ptr<const void> element;
  Around around;
};

/// What the copies of a Context share. It never changes once it is shared.
struct GALPI_API ContextData : Pooled {
  void retain() noexcept { owners.add(); }
  void release() noexcept;

  [[nodiscard]] bool has_elements_of(const ContextData& other) const noexcept;

  Executor* executor = nullptr;  // The dispatcher's, kept at hand for every resume.
  bool has_resume_hooks = false;
  RefCount owners;
  std::optional<Dispatcher> dispatcher;
  std::vector<ContextEntry> entries;
};

}  // namespace galpi::detail

#pragma once

#include <clang/Basic/SourceLocation.h>

#include <string>

namespace galpi::tool {

/// Something to tell the user about a place in a coroutine.
struct Remark {
  clang::SourceLocation place;
  std::string text;
};

/// Thrown where a coroutine turns out to have no exact lowering.
struct Refusal : Remark {};

[[noreturn]] inline void refuse(clang::SourceLocation place, std::string reason) {
  throw Refusal{{.place = place, .text = std::move(reason)}};
}

}  // namespace galpi::tool

#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdint>
#include <string>
#include <vector>

namespace galpi::tool {

/// What `galpi explain` says of one compiled coroutine. All text is valid UTF-8.
struct Explanation {
  struct Item {
    std::string name;
    std::string type;
    std::uint64_t size = 0;
  };

  struct State {
    unsigned line = 0;
    std::string awaits;
    std::string awaiter;
    std::vector<Item> saved{};
    std::vector<unsigned> next{};  ///< The labels at which it may suspend next.
  };

  std::string name;
  std::string file;
  unsigned line = 0;
  std::string refusal{};  ///< If it is not empty, there is nothing more.
  std::uint64_t frame_size = 0;
  std::vector<Item> always_saved{};
  std::vector<State> labels{};
};

void print_text(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out);
void print_json(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out);
void print_dot(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out);

}  // namespace galpi::tool

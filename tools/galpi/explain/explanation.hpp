#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "explain/excerpt.hpp"
#include "explain/outline.hpp"

namespace galpi::tool {

/// What `galpi explain` says of one compiled coroutine. All text is valid UTF-8.
struct Explanation {
  struct Item {
    std::string name;
    std::string type;
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::map<std::string, std::string> enumerators{};  ///< Of an enum, by their values in decimal.
  };

  struct State {
    unsigned line = 0;
    std::string awaits;
    std::string awaiter;
    std::vector<Item> saved{};
    std::vector<unsigned> next{};  ///< The labels at which it may suspend next.
  };

  std::string name;
  std::string qualified_name;  ///< Without the function's own template arguments.
  std::string title;           ///< The name, and for a lambda the function that it is in.
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  std::string identity;  ///< The same in each source that includes it, by whatever path.
  /// FILE:LINE:COLUMN, as each of those sources tells the recorder.
  std::set<std::string> places;
  Excerpt source{};
  bool is_unused = false;  ///< A template that is never instantiated, and so is refused.
  std::string refusal{};   ///< If it is not empty, there is nothing more.
  std::uint64_t frame_size = 0;
  std::vector<Item> always_saved{};
  std::vector<Item> bookkeeping{};
  std::vector<State> labels{};
  std::vector<OutlineLine> outline{};
};

/// `1 byte`, `2 bytes`.
std::string in_bytes(std::uint64_t size);

void print_text(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out);
void print_outlines(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out);
void print_dot(llvm::ArrayRef<Explanation> coroutines, llvm::raw_ostream& out);
llvm::json::Object to_json(const Explanation& coroutine);

}  // namespace galpi::tool

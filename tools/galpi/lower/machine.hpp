#pragma once

#include <clang/AST/ExprCXX.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lower/refusal.hpp"
#include "lower/tokens.hpp"

namespace galpi::tool {

/// A piece of the code that lowered files begin with, from support/.
enum class Support { machine, by_address, lists, packs, ranges, variants };

/// Something that a frame holds.
struct Saved {
  std::string name;
  clang::QualType type;
  std::uint64_t size = 0;
};

/// A point at which a coroutine may suspend. The first is the initial one, the last the final one.
struct Label {
  const clang::CoroutineSuspendExpr* suspension = nullptr;
  unsigned line = 0;
  std::vector<Saved> saved;  ///< The locals and temporaries that live across it.
};

/// One compiled coroutine, lowered.
struct Machine {
  std::string statements;  ///< What takes the place of the body, without its braces.
  std::vector<Label> labels;
  std::vector<Saved> always_saved;  ///< The promise and the parameters.
  std::uint64_t frame_size = 0;     ///< What is asked of operator new.
  std::vector<Edit> signature_edits;
  std::set<Support> support;
  std::vector<Remark> remarks;
};

/// What is the same for every coroutine in a file.
struct FileContext {
  const Tokens* tokens = nullptr;
  bool line_directives = false;
  /// The coroutines dealt with so far, by first token. Inner ones come before outer ones.
  std::map<unsigned, Edit> finished;
};

/// Lowers one instance of a coroutine. Throws Refusal.
Machine build_machine(const FileContext& file, const clang::FunctionDecl& written,
                      const clang::FunctionDecl& instance);

}  // namespace galpi::tool

#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/ADT/Twine.h>
#include <llvm/Support/CommandLine.h>

#include <optional>
#include <string>
#include <vector>

#include "driver/header_filter.hpp"

namespace galpi::tool {

/// The exit status of the galpi command.
enum class Status : int {  // NOLINT(performance-enum-size): main returns it
  ok = 0,
  findings = 1,  ///< The input compiles, and the subcommand objects to it.
  failed = 2,    ///< The input or the command line is unusable, or the output cannot be written.
};

/// The files to work on, and where their compiler flags come from.
struct Inputs {
  std::vector<std::string> files;
  std::string build_dir;  ///< From `-p`; empty if not given.
  std::optional<std::vector<std::string>>
      flags;  ///< What follows `--`: perhaps a compiler, then flags.
  HeaderFilter header_filter;
};

/// A subcommand that takes `FILE... -p BUILD_DIR` or `FILE... -- FLAGS`.
///
/// To add one, derive from this class, declare its options as `llvm::cl::opt` members that name
/// `llvm::cl::sub(subcommand())` and `llvm::cl::cat(category())`, and list it in main.cpp.
class Command {
 public:
  Command(llvm::StringRef name, llvm::StringRef description);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  Command(Command&&) = delete;
  Command& operator=(Command&&) = delete;
  virtual ~Command() = default;

  /// Parses the command line and runs the one of `commands` that it names.
  static Status dispatch(llvm::ArrayRef<Command*> commands, llvm::ArrayRef<const char*> arguments);

 protected:
  llvm::cl::SubCommand& subcommand() { return subcommand_; }
  static llvm::cl::OptionCategory& category();
  /// Takes `--header-filter` away, from a subcommand that has no use for it.
  void remove_header_filter() { header_filter_.removeArgument(); }

 private:
  virtual Status run(const Inputs& inputs) = 0;
  [[nodiscard]] virtual bool needs_files() const { return true; }
  /// Whether `-p BUILD_DIR` with no file means every C++ source of the database.
  [[nodiscard]] virtual bool takes_whole_database() const { return false; }

  llvm::cl::SubCommand subcommand_;
  llvm::cl::list<std::string> files_;
  llvm::cl::opt<std::string> build_dir_;
  llvm::cl::opt<std::string> header_filter_;
};

/// Prints `galpi: error: MESSAGE` on standard error, and returns Status::failed.
Status fail(const llvm::Twine& message);
Status fail(llvm::Error error);

}  // namespace galpi::tool

#include "driver/command.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/WithColor.h>
#include <llvm/Support/raw_ostream.h>

#include "driver/build_command.hpp"

namespace galpi::tool {

namespace cl = llvm::cl;

Command::Command(llvm::StringRef name, llvm::StringRef description)
    : subcommand_(name, description),
      files_(cl::Positional, cl::desc("FILE... [-- [COMPILER] FLAG...]"), cl::sub(subcommand_),
             cl::cat(category())),
      build_dir_("p", cl::desc("The directory that holds compile_commands.json"),
                 cl::value_desc("BUILD_DIR"), cl::sub(subcommand_), cl::cat(category())),
      header_filter_("header-filter", cl::desc("Work on the headers whose paths match, too"),
                     cl::value_desc("REGEX"), cl::sub(subcommand_), cl::cat(category())) {}

cl::OptionCategory& Command::category() {
  static cl::OptionCategory category("galpi options");
  return category;
}

Status Command::dispatch(llvm::ArrayRef<Command*> commands, llvm::ArrayRef<const char*> arguments) {
  Inputs inputs;
  const auto own = arguments.take_until([](llvm::StringRef word) { return word == "--"; });
  if (own.size() < arguments.size()) {
    const auto flags = arguments.drop_front(own.size() + 1);
    inputs.flags.emplace(flags.begin(), flags.end());
  }

  // libLLVM registers thousands of options of its own.
  cl::HideUnrelatedOptions(category());
  for (Command* command : commands) cl::HideUnrelatedOptions(category(), command->subcommand_);
  cl::SetVersionPrinter([](llvm::raw_ostream& out) { out << "galpi " GALPI_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(static_cast<int>(own.size()), own.data(),
                                   "works on the C++20 coroutines in source files\n",
                                   &llvm::errs())) {
    return Status::failed;
  }

  for (Command* command : commands) {
    if (!command->subcommand_) continue;
    inputs.files.assign(command->files_.begin(), command->files_.end());
    inputs.build_dir = command->build_dir_;
    if (inputs.flags && !inputs.build_dir.empty()) {
      return fail("give either -p BUILD_DIR or -- COMPILER_FLAGS, not both");
    }
    auto filter = HeaderFilter::parse(command->header_filter_);
    if (!filter) return fail(filter.takeError());
    inputs.header_filter = *filter;
    if (inputs.files.empty() && !inputs.build_dir.empty() && command->takes_whole_database()) {
      auto sources = sources_of_database(inputs.build_dir);
      if (!sources) return fail(sources.takeError());
      inputs.files = std::move(*sources);
    }
    if (inputs.files.empty() && command->needs_files()) return fail("no input file");
    return command->run(inputs);
  }
  return fail("no subcommand; 'galpi --help' lists them");
}

Status fail(const llvm::Twine& message) {
  llvm::WithColor::error(llvm::errs(), "galpi") << message << '\n';
  return Status::failed;
}

Status fail(llvm::Error error) { return fail(llvm::toString(std::move(error))); }

}  // namespace galpi::tool

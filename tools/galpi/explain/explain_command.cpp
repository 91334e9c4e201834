#include "explain/explain_command.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/WithColor.h>

#include "driver/frontend.hpp"
#include "explain/budget.hpp"
#include "explain/collection.hpp"
#include "explain/describe.hpp"
#include "explain/report.hpp"
#include "explain/watched_program.hpp"

namespace galpi::tool {
namespace {

namespace cl = llvm::cl;

// Each takes 2 KiB of a temporary file.
constexpr unsigned most_events = 200'000;

Status collect(const Inputs& inputs, Collection& coroutines) {
  TokenRecorder recorder(inputs.header_filter);
  return analyse_files(
      inputs,
      [&](clang::CompilerInstance& compiler, const BuildCompiler&) {
        for (const LoweredFile& file : lower_files(compiler.getASTContext(), recorder, {}))
          coroutines.add(describe(file));
        return Status::ok;
      },
      [&](clang::CompilerInstance& compiler) { recorder.watch(compiler.getPreprocessor()); });
}

void warn_of_ending(const Recording& run) {
  if (run.is_cut) {
    llvm::WithColor::warning(llvm::errs(), "galpi")
        << "the recording was cut after " << run.max_events << " events (--max-events)\n";
  }
  if (!run.succeeded)
    llvm::WithColor::warning(llvm::errs(), "galpi") << "the program " << run.ending << '\n';
}

}  // namespace

ExplainCommand::ExplainCommand()
    : Command("explain", "Show each coroutine's labels, what they save, and its frame"),
      format_(
          "format", cl::desc("The form of the output"), cl::init(Format::text),
          cl::values(clEnumValN(Format::text, "text", "for people"),
                     clEnumValN(Format::outline, "outline", "the machine as a struct and a switch"),
                     clEnumValN(Format::json, "json", "for programs"),
                     clEnumValN(Format::dot, "dot", "a state diagram for Graphviz"),
                     clEnumValN(Format::html, "html", "a page to explore, which needs no network")),
          cl::sub(subcommand()), cl::cat(category())),
      output_("o", cl::desc("Write to this file"), cl::value_desc("FILE"), cl::init("-"),
              cl::sub(subcommand()), cl::cat(category())),
      function_("function", cl::desc("Only the coroutines of this name"), cl::value_desc("NAME"),
                cl::sub(subcommand()), cl::cat(category())),
      max_frame_size_("max-frame-size", cl::desc("Fail if a frame is larger than this"),
                      cl::value_desc("BYTES"), cl::sub(subcommand()), cl::cat(category())),
      run_("run",
           cl::desc("Build and run the program, and write a page that steps through the run"),
           cl::sub(subcommand()), cl::cat(category())),
      arguments_("arg", cl::desc("With --run, an argument for the program"), cl::value_desc("WORD"),
                 cl::sub(subcommand()), cl::cat(category())),
      link_flags_("link", cl::desc("With --run, a library, an object or a flag to link with"),
                  cl::value_desc("WORD"), cl::sub(subcommand()), cl::cat(category())),
      max_events_("max-events", cl::desc("With --run, record no more than this; by default 10000"),
                  cl::value_desc("COUNT"), cl::init(10'000), cl::sub(subcommand()),
                  cl::cat(category())),
      time_limit_("time-limit",
                  cl::desc("With --run, then kill the program; by default 30, and 0 is never"),
                  cl::value_desc("SECONDS"), cl::init(30), cl::sub(subcommand()),
                  cl::cat(category())) {}

Status ExplainCommand::settle_options(const Inputs& inputs) {
  for (const cl::Option& option : std::initializer_list<std::reference_wrapper<cl::Option>>{
           arguments_, link_flags_, max_events_, time_limit_}) {
    if (!run_ && option.getNumOccurrences() > 0) return fail("--" + option.ArgStr + " needs --run");
  }
  if (format_.getNumOccurrences() == 0) {
    if (run_ && output_.getNumOccurrences() == 0)
      output_ = (llvm::sys::path::stem(inputs.files.front()) + ".run.html").str();
    format_ = llvm::StringSwitch<Format>(llvm::sys::path::extension(output_.getValue()))
                  .Case(".html", Format::html)
                  .Case(".json", Format::json)
                  .Case(".dot", Format::dot)
                  .Default(run_ ? Format::html : Format::text);
  }
  if (run_ && format_ != Format::html && format_ != Format::json)
    return fail("only --format=html and --format=json can show a run");
  if (max_events_ == 0 || max_events_ > most_events)
    return fail("--max-events must be from 1 to " + llvm::Twine(most_events));

  // Before a run, which could not be had again.
  const std::string& output = output_;
  if (output == "-" || output == "/dev/null") return Status::ok;
  const llvm::StringRef folder = llvm::sys::path::parent_path(output);
  if (!folder.empty() && !llvm::sys::fs::is_directory(folder))
    return fail("cannot write '" + output + "': there is no folder '" + folder + "'");
  if (output.empty() || (llvm::sys::fs::exists(output) && !llvm::sys::fs::is_regular_file(output)))
    return fail("cannot write '" + output + "': -o must name an ordinary file");
  for (const std::string& input : inputs.files) {
    if (llvm::sys::fs::equivalent(input, output))
      return fail("'" + output + "' is an input, and would be overwritten");
  }
  // The new file is renamed into place, which must not replace a link.
  if (llvm::SmallString<256> target;
      llvm::sys::fs::is_symlink_file(output) && !llvm::sys::fs::real_path(output, target))
    output_ = target.str().str();
  return Status::ok;
}

Status ExplainCommand::write(const Report& report) const {
  llvm::Error error = llvm::writeToOutput(output_, [&](llvm::raw_ostream& out) {
    if (format_ == Format::text) print_text(report.coroutines, out);
    if (format_ == Format::outline) print_outlines(report.coroutines, out);
    if (format_ == Format::dot) print_dot(report.coroutines, out);
    if (format_ == Format::json) print_json(report, out);
    if (format_ == Format::html) print_page(report, out);
    out.flush();
    return llvm::Error::success();
  });
  if (error) return fail("cannot write " + llvm::toString(std::move(error)));
  if (run_ && output_ != "-") llvm::errs() << "galpi: wrote " << output_.getValue() << '\n';
  return Status::ok;
}

Status ExplainCommand::run(const Inputs& inputs) {
  Collection coroutines;
  WatchedProgram program;
  Status status = settle_options(inputs);
  if (status == Status::ok)
    status = run_ ? program.lower(inputs, coroutines) : collect(inputs, coroutines);
  if (status != Status::ok) return status;

  const std::vector<Explanation> all = std::move(coroutines).take();
  auto shown = function_.getNumOccurrences() > 0 ? coroutines_named(function_, all) : all;
  if (!shown) return fail(shown.takeError());
  Report report{.coroutines = std::move(*shown), .run = {}, .max_frame_size = {}};
  if (max_frame_size_.getNumOccurrences() > 0) report.max_frame_size = max_frame_size_;

  if (run_) {
    if (llvm::Error error = program.build(link_flags_)) return fail(std::move(error));
    auto recording = program.run({.arguments = arguments_,
                                  .max_events = max_events_,
                                  .seconds = time_limit_,
                                  .leaves_standard_output = output_ == "-"},
                                 all, report.coroutines);
    if (!recording) return fail(recording.takeError());
    report.run = std::move(*recording);
    warn_of_ending(*report.run);
  }
  status = write(report);
  if (!report.max_frame_size) return status;
  return std::max(status, check_budget(report.coroutines, *report.max_frame_size));
}

}  // namespace galpi::tool

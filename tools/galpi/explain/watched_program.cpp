#include "explain/watched_program.hpp"

#include <clang/Tooling/CompilationDatabase.h>
#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

#include <csignal>

#include "driver/files.hpp"
#include "explain/describe.hpp"
#include "explain_files.inc"

namespace galpi::tool {
namespace {

using Words = std::vector<std::string>;

llvm::Error write_text(const std::string& path, const llvm::Twine& text) {
  if (const auto error = llvm::sys::fs::create_directories(llvm::sys::path::parent_path(path)))
    return llvm::createFileError(path, error);
  return write_file(path, text.str());
}

// A program needs no flags, nor a database, to use galpi's own headers.
Inputs with_runtime(Inputs inputs, const std::string& file) {
  inputs.files = {file};
  std::string ignored;
  if (!inputs.flags && inputs.build_dir.empty() &&
      !clang::tooling::CompilationDatabase::autoDetectFromSource(file, ignored)) {
    inputs.flags.emplace();
  }
  if (inputs.flags) llvm::append_range(*inputs.flags, RuntimeFiles::include_flags());
  return inputs;
}

// Runs the compiler of `command`, with its flags between `before` and `after`.
llvm::Error run_compiler_here(const BuildCommand& command, const Words& before, const Words& after,
                              const llvm::Twine& failure) {
  Words words =
      command.compiler.empty() ? Words{GALPI_CLANG_DRIVER, "-std=c++20"} : command.compiler;
  const std::string compiler = words.front();
  const auto program = llvm::sys::findProgramByName(compiler);
  if (!program) return llvm::createStringError("cannot find the compiler '" + compiler + "'");
  words.insert(words.end(), {"-pthread", "-w"});
  llvm::append_range(words, before);
  const bool links = !llvm::is_contained(after, "-c");
  for (const Flag& flag : command.flags) {
    // Nothing may be written into the user's build.
    if (flag.is(options::OPT_o, options::OPT_c, options::OPT_M_Group, options::OPT_save_temps_EQ))
      continue;
    if (flag.is(options::OPT_driver_mode)) continue;  // LibTooling adds it, even for GCC.
    if (links || !flag.is(options::OPT_INPUT)) llvm::append_range(words, flag.words);
  }
  llvm::append_range(words, after);
  std::string problem;
  if (llvm::sys::ExecuteAndWait(*program, llvm::to_vector_of<llvm::StringRef>(words), std::nullopt,
                                {}, 0, 0, &problem) == 0)
    return llvm::Error::success();
  return llvm::createStringError(problem.empty() ? failure.str()
                                                 : "'" + compiler + "' failed: " + problem);
}

// The same in the command's folder.
llvm::Error run_compiler(const BuildCommand& command, const Words& before, const Words& after,
                         const llvm::Twine& failure) {
  std::optional<llvm::Error> result;
  const std::error_code error = in_folder(command.directory, [&] {
    result.emplace(run_compiler_here(command, before, after, failure));
  });
  return error ? llvm::createFileError(command.directory, error) : std::move(*result);
}

// The user's paths are relative to the current folder, and the linker runs in the build's.
std::string with_absolute_path(llvm::StringRef word) {
  llvm::StringRef name = word;
  const std::string flag = name.consume_front("-L") ? "-L" : "";
  llvm::SmallString<256> path(name);
  if (!llvm::sys::fs::exists(path) || llvm::sys::fs::make_absolute(path)) return word.str();
  return flag + path.str().str();
}

// In words that follow "the program", from what ExecuteAndWait gives.
std::string describe_ending(int status, llvm::StringRef problem, unsigned seconds) {
  if (problem.contains("timed out")) {
    return "was stopped at the time limit of " + std::to_string(seconds) + " s (--time-limit)";
  }
  if (status == -2) return "was ended by a signal: " + problem.str();
  // LLVM takes these two for a failure to start it.
  if (status == -1) return "exited with status 126 or 127";
  return "exited with status " + std::to_string(status);
}

}  // namespace

WatchedProgram::~WatchedProgram() {
  if (!folder_.empty()) std::ignore = llvm::sys::fs::remove_directories(folder_);
}

llvm::Error WatchedProgram::write_recorder() const {
  std::string definition = "const char* const galpi_lowered::watch::recording_path = \"";
  llvm::raw_string_ostream(definition).write_escaped(path("events")) << "\";\n";
  if (auto error = write_text(path("explain/recorder/events.hpp"), embedded::events)) return error;
  if (auto error = write_text(path("lower/support/watch.hpp"), embedded::watch)) return error;
  return write_text(path("explain/recorder/recorder.cpp"), embedded::recorder + definition);
}

Status WatchedProgram::lower(const Inputs& inputs, Collection& coroutines) {
  llvm::SmallString<256> folder;
  if (const auto error = llvm::sys::fs::createUniqueDirectory("galpi-run", folder))
    return fail("cannot make a temporary folder: " + error.message());
  std::ignore = llvm::sys::fs::make_absolute(folder);
  folder_ = folder.str();

  const auto watcher = [&](const LoweredFile& file, const clang::SourceManager& sources) {
    coroutines.add(describe(file));
    runtime_.note_includes(sources);
  };
  for (const std::string& file : inputs.files) {
    const Inputs one = with_runtime(inputs, file);
    LoweredSource lowered =
        lower_source(one, {.line_directives = true, .compiled_in = folder_, .watcher = watcher});
    if (lowered.status != Status::ok) return lowered.status;
    auto command = find_build_command(one, file);
    if (!command) return fail(command.takeError());
    sources_.push_back({.command = std::move(*command), .lowered = std::move(lowered)});
  }
  return Status::ok;
}

llvm::Error WatchedProgram::build(llvm::ArrayRef<std::string> link_flags) {
  Words objects;
  for (const auto& [index, source] : llvm::enumerate(sources_)) {
    const std::string lowered = path(std::to_string(index) + ".lowered.cpp");
    const llvm::StringRef beside = llvm::sys::path::parent_path(source.command.file);
    Words search;
    if (source.lowered.needs_source_folder)
      search = {"-iquote", beside.empty() ? "." : beside.str()};
    objects.push_back(lowered + ".o");
    if (auto error = write_text(lowered, source.lowered.text)) return error;
    const std::string& compiled = source.lowered.has_machines ? lowered : source.command.file;
    if (auto error =
            run_compiler(source.command, search, {"-c", compiled, "-o", objects.back()},
                         "'" + source.command.file + "' does not compile once it is lowered")) {
      return error;
    }
  }
  const BuildCommand& first = sources_.front().command;
  executable_ = path("program/" + llvm::sys::path::stem(first.file));
  if (const auto error = llvm::sys::fs::create_directory(path("program")))
    return llvm::createFileError(path("program"), error);
  if (auto error = write_recorder()) return error;
  if (auto error = run_compiler(
          first, {},
          {"-std=c++20", "-c", path("explain/recorder/recorder.cpp"), "-o", path("recorder.o")},
          "the recorder does not compile with these flags")) {
    return error;
  }
  Words rest{"-x", "none", path("recorder.o"), "-o", executable_};
  llvm::transform(link_flags, std::back_inserter(rest), with_absolute_path);
  llvm::append_range(rest, runtime_.link_flags());
  return run_compiler(first, objects, rest,
                      "the program does not link; name all its sources, and give each library "
                      "with --link");
}

llvm::Expected<Recording> WatchedProgram::run(const RunOptions& options,
                                              llvm::ArrayRef<Explanation> all,
                                              llvm::ArrayRef<Explanation> shown) const {
  // Zeros are written, since a hole that the disk has no room for would crash the program.
  const std::string events = path("events");
  if (auto error = llvm::writeToOutput(events, [&](llvm::raw_ostream& out) {
        out.write_zeros(recording_size(options.max_events));
        return llvm::Error::success();
      })) {
    return error;
  }

  std::vector<llvm::StringRef> words{executable_};
  llvm::append_range(words, options.arguments);
  // LLVM redirects only to a path, and would open that again at its start.
  const int standard_output =
      options.leaves_standard_output ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
  if (standard_output >= 0) dup2(STDERR_FILENO, STDOUT_FILENO);
  // Ctrl-C ends the program, and what it did until then is shown.
  const auto on_interrupt = std::signal(SIGINT, [](int) {});
  std::string problem;
  bool did_not_start = false;
  const int status = llvm::sys::ExecuteAndWait(executable_, words, std::nullopt, {},
                                               options.seconds, 0, &problem, &did_not_start);
  std::ignore = std::signal(SIGINT, on_interrupt);
  if (standard_output >= 0) {
    dup2(standard_output, STDOUT_FILENO);
    close(standard_output);
  }
  if (did_not_start) return llvm::createStringError("cannot run the program: " + problem);

  const auto contents =
      llvm::MemoryBuffer::getFile(events, false, /*RequiresNullTerminator=*/false);
  if (!contents) return llvm::createFileError(events, contents.getError());
  Recording recording = read_recording((*contents)->getBuffer(), all, shown);
  recording.ending = as_utf8(describe_ending(status, problem, options.seconds));
  recording.succeeded = status == 0;
  return recording;
}

}  // namespace galpi::tool

#include "lower/lowered_source.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/WithColor.h>

#include "driver/frontend.hpp"
#include "lower/inlining.hpp"
#include "lower/lowered_file.hpp"
#include "lower/shared_statics.hpp"
#include "lower/source_printer.hpp"

namespace galpi::tool {
namespace {

using Level = clang::DiagnosticsEngine::Level;

// Returns whether any coroutine was left as it was.
bool report(const LoweredFile& file, clang::DiagnosticsEngine& diagnostics, Level level) {
  const unsigned refused = diagnostics.getCustomDiagID(level, "cannot lower '%0': %1");
  const unsigned remark = diagnostics.getCustomDiagID(Level::Remark, "%0");
  const bool is_header = file.tokens().file() != diagnostics.getSourceManager().getMainFileID();
  llvm::DenseSet<clang::SourceLocation> remarked;
  bool any = false;
  for (const Outcome& outcome : file.outcomes()) {
    // No source uses all of a header's templates.
    if (is_header && outcome.coroutine.instances.empty()) continue;
    if (outcome.refusal) {
      any = true;
      diagnostics.Report(outcome.refusal->place, refused)
          << display_name(*outcome.coroutine.written) << outcome.refusal->text;
    }
    for (const Machine& machine : outcome.machines) {
      for (const Remark& each : machine.remarks) {
        if (remarked.insert(each.place).second) diagnostics.Report(each.place, remark) << each.text;
      }
    }
  }
  return any;
}

void report_native_headers(clang::ASTContext& context, llvm::StringRef source, bool is_in_build) {
  const HeaderFilter any = llvm::cantFail(HeaderFilter::parse("."));
  const auto count = llvm::count_if(find_coroutines(context, any), [&](const Coroutine& coroutine) {
    return !coroutine.instances.empty() &&
           file_of(*coroutine.written) != context.getSourceManager().getMainFileID();
  });
  if (count == 0) return;
  llvm::WithColor::note(llvm::errs(), llvm::sys::path::filename(source))
      << count << (count == 1 ? " coroutine in a header stays" : " coroutines in headers stay")
      << " native; see --header-filter" << (is_in_build ? ", or HEADER_FILTER in CMake\n" : "\n");
}

// The compiler seeks `#include "..."` beside the lowered source, and -iquote makes it seek beside
// the original for every header too. Either might find a file of the right name that is not meant.
bool could_find_wrong_header(const IncludeRecorder& includes, llvm::StringRef output_folder) {
  const clang::SourceManager& sources = includes.preprocessor().getSourceManager();
  const llvm::StringRef source_folder =
      sources.getFileEntryRefForID(sources.getMainFileID())->getDir().getName();
  return llvm::any_of(includes.directives(), [&](const Directive& directive) {
    const bool is_in_main = directive.file == sources.getMainFileID();
    if (!directive.is_quoted || (!is_in_main && includes.is_found_beside(directive))) return false;
    const auto other = sources.getFileManager().getOptionalFileRef(
        ((is_in_main ? output_folder : source_folder) + "/" + directive.name).str());
    return other && other != directive.found;
  });
}

std::vector<std::string> copied_headers(const Inlining& inlining,
                                        const clang::SourceManager& sources) {
  std::vector<std::string> paths;
  for (const clang::FileID file : inlining.files()) {
    if (file != sources.getMainFileID())
      paths.emplace_back(sources.getFileEntryRefForID(file)->getName());
  }
  return paths;
}

class SourceLowering {
 public:
  SourceLowering(const Inputs& inputs, const LoweringOptions& options)
      : inputs_(&inputs), options_(&options), tokens_(inputs.header_filter) {}

  LoweredSource run() {
    result_.status = analyse_files(
        *inputs_,
        [&](clang::CompilerInstance& compiler, const BuildCompiler& build_compiler) {
          const bool is_complete = build_compiler.mismatch.empty()
                                       ? lower(compiler)
                                       : leave(compiler, build_compiler.mismatch);
          return is_complete || !options_->is_strict ? Status::ok : Status::findings;
        },
        [&](clang::CompilerInstance& compiler) {
          tokens_.watch(compiler.getPreprocessor());
          includes_.watch(compiler.getPreprocessor());
        });
    return std::move(result_);
  }

 private:
  [[nodiscard]] Level level() const { return options_->is_strict ? Level::Error : Level::Warning; }

  // Machines made from what the compiler does not see could be wrong in silence.
  bool leave(clang::CompilerInstance& compiler, const std::string& reason) {
    const clang::SourceManager& sources = compiler.getSourceManager();
    result_.text = sources.getBufferData(sources.getMainFileID());
    if (find_coroutines(compiler.getASTContext(), inputs_->header_filter).empty()) return true;
    clang::DiagnosticsEngine& diagnostics = compiler.getDiagnostics();
    diagnostics.Report(diagnostics.getCustomDiagID(level(), "cannot lower '%0': %1"))
        << inputs_->files.front() << reason;
    return false;
  }

  bool lower(clang::CompilerInstance& compiler) {
    clang::ASTContext& context = compiler.getASTContext();
    const clang::SourceManager& sources = compiler.getSourceManager();
    if (context.getCurrentNamedModule() != nullptr)
      return leave(compiler, "it is part of a module");
    if (!context.getLangOpts().CPlusPlus20)
      return leave(compiler, "its standard is older than C++20");
    Inlining inlining(includes_);
    const auto check = [&](const Coroutine& coroutine) {
      const clang::FileID file = file_of(*coroutine.written);
      if (file == sources.getMainFileID()) return;
      if (const auto obstacle = inlining.obstacle(file))
        refuse(coroutine.written->getLocation(), *obstacle);
      refuse_shared_statics(coroutine);
    };
    const auto files = lower_files(
        context, tokens_,
        {.line_directives = options_->line_directives, .watched = bool(options_->watcher)}, check);
    bool is_complete = true;
    for (const LoweredFile& file : files) {
      if (report(file, compiler.getDiagnostics(), level())) is_complete = false;
      if (!file.support().empty()) {
        result_.has_machines = true;
        inlining.add(file.tokens().file());
      }
      if (options_->watcher) options_->watcher(file, sources);
    }
    const auto& folder = options_->compiled_in;
    if (!inputs_->header_filter.is_given())
      report_native_headers(context, inputs_->files.front(), folder.has_value());
    const bool is_relocated = folder && could_find_wrong_header(includes_, *folder);
    result_.needs_source_folder = folder && !is_relocated;
    result_.text =
        print_source(files, includes_, inlining,
                     {.line_directives = options_->line_directives, .is_relocated = is_relocated});
    result_.copied_headers = copied_headers(inlining, sources);
    return is_complete;
  }

  const Inputs* inputs_;
  const LoweringOptions* options_;
  TokenRecorder tokens_;
  IncludeRecorder includes_;
  LoweredSource result_;
};

}  // namespace

LoweredSource lower_source(const Inputs& inputs, const LoweringOptions& options) {
  return SourceLowering(inputs, options).run();
}

}  // namespace galpi::tool

#include "driver/clang_arguments.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/FileSystem.h>

namespace galpi::tool {
namespace {

bool only_makes_output(const Flag& flag) {
  return flag.is(options::OPT_o, options::OPT_Action_Group, options::OPT_M_Group,
                 options::OPT_save_temps_EQ, options::OPT__serialize_diags) ||
         flag.starts_with_any({"-Wp,-M"});
}

// Clang has these too, but refuses some of GCC's values. None changes what a source means, other
// than by a macro, and those come from GCC.
bool is_for_gcc_alone(const Flag& flag) {
  return flag.is(options::OPT_DebugInfo_Group) || flag.starts_with_any({"-flto",
                                                                        "-ffat-lto",
                                                                        "-fprofile",
                                                                        "-fauto-profile",
                                                                        "-fsanitize",
                                                                        "-fno-sanitize",
                                                                        "-fplugin",
                                                                        "-fcf-protection",
                                                                        "-fstack-",
                                                                        "-fmodule",
                                                                        "-fdeps-",
                                                                        "-fpch-",
                                                                        "-fdiagnostics-format",
                                                                        "-fexcess-precision",
                                                                        "-fpatchable-",
                                                                        "-fzero-call-",
                                                                        "-fuse-ld",
                                                                        "-ftrivial-auto-",
                                                                        "-mtune",
                                                                        "-mtls-",
                                                                        "-mfentry",
                                                                        "-mrecord-",
                                                                        "-mnop-",
                                                                        "-mfunction-return",
                                                                        "-mfpmath",
                                                                        "-specs",
                                                                        "--specs",
                                                                        "-Wa,"});
}

bool is_dropped(const Flag& flag, const BuildCommand& command, const BuildCompiler& compiler) {
  if (only_makes_output(flag)) return true;
  if (compiler.kind == BuildCompiler::Kind::gcc && is_for_gcc_alone(flag)) return true;
  return command.is_from_build &&
         (flag.is(options::OPT_UNKNOWN) || flag.option.hasFlag(options::Unsupported));
}

std::string standard_of(const Macros& macros) {
  const auto found = macros.find("__cplusplus");
  unsigned date = 0;
  if (found != macros.end()) llvm::StringRef(found->second).trim().consumeInteger(10, date);
  const char* const year = date > 202302   ? "26"
                           : date > 202002 ? "23"
                           : date > 201703 ? "20"
                           : date > 201402 ? "17"
                           : date > 201103 ? "14"
                                           : "11";
  return std::string(macros.contains("__STRICT_ANSI__") ? "-std=c++" : "-std=gnu++") + year;
}

// These come after the user's -isystem, and before -idirafter.
std::vector<std::string> library_flags(const Toolchain& toolchain) {
  std::vector<std::string> flags{"-nostdinc"};
  std::vector<std::string> last;
  for (const std::string& folder : toolchain.include_folders) {
    if (!is_compilers_own_folder(folder)) {
      flags.insert(flags.end(), {"-Xclang", "-internal-isystem", "-Xclang", folder});
      continue;
    }
    // Clang needs its own intrinsics. The other compiler's folder is left for omp.h and the like.
    flags.insert(flags.end(),
                 {"-Xclang", "-internal-isystem", "-Xclang", GALPI_CLANG_RESOURCE_DIR "/include"});
    last.insert(last.end(), {"-idirafter", folder});
  }
  llvm::append_range(flags, last);
  return flags;
}

}  // namespace

bool is_compilers_own_folder(llvm::StringRef folder) {
  return folder.ends_with("/include-fixed") || (llvm::sys::fs::exists(folder + "/stdarg.h") &&
                                                !llvm::sys::fs::exists(folder + "/stdio.h"));
}

std::vector<std::string> clang_arguments(const BuildCommand& command,
                                         const BuildCompiler& compiler) {
  // What comes before the user's flags is overridden by them.
  std::vector<std::string> arguments{GALPI_CLANG_DRIVER, "-resource-dir=" GALPI_CLANG_RESOURCE_DIR};
  if (!compiler.target.empty()) arguments.push_back("--target=" + compiler.target);
  if (compiler.toolchain) {
    arguments.push_back(standard_of(compiler.toolchain->macros));
  } else if (compiler.kind == BuildCompiler::Kind::unknown || !compiler.mismatch.empty()) {
    arguments.emplace_back("-std=c++20");
  }
  for (const Flag& flag : command.flags) {
    if (!is_dropped(flag, command, compiler)) llvm::append_range(arguments, flag.words);
  }
  if (compiler.toolchain) {
    const Macros& macros = compiler.toolchain->macros;
    llvm::append_range(arguments, library_flags(*compiler.toolchain));
    // GCC has coroutines in C++17 if it is asked, and before Clang 19 sized deletes were off.
    if (macros.contains("__cpp_impl_coroutine")) {
      arguments.insert(arguments.end(),
                       {"-Xclang", "-fcoroutines", "-D__cpp_impl_coroutine=201902L"});
    }
    if (!macros.contains("__cpp_sized_deallocation"))
      arguments.emplace_back("-fno-sized-deallocation");
  }
  arguments.insert(arguments.end(), {"-w", "-Qunused-arguments"});
  return arguments;
}

}  // namespace galpi::tool

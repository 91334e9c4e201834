#include "bind/bind_command.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

#include <filesystem>
#include <set>

#include "bind/collisions.hpp"
#include "bind/crossings.hpp"
#include "bind/names.hpp"
#include "bind/printers.hpp"
#include "bind/reader.hpp"
#include "driver/files.hpp"
#include "driver/frontend.hpp"

namespace galpi::tool {
namespace bind {
namespace {

namespace fs = std::filesystem;

fs::path full_path(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

// Where galpi's headers and a JDK's are, for a command line that does not say.
std::vector<std::string> last_resort_flags() {
  static int anchor = 0;
  const fs::path self = llvm::sys::fs::getMainExecutable("galpi", &anchor);
  std::vector<fs::path> folders{self.parent_path().parent_path() / "include"};
  fs::path jdk = llvm::sys::Process::GetEnv("JAVA_HOME").value_or("");
  if (const auto javac = llvm::sys::findProgramByName("javac"); jdk.empty() && javac) {
    jdk = full_path(*javac).parent_path().parent_path();
  }
  if (!jdk.empty()) {
    for (const char* folder : {"include", "include/linux", "include/darwin"})
      folders.push_back(jdk / folder);
  }
  // A directive in a plain comment must not go unseen.
  std::vector<std::string> flags{"-fparse-all-comments"};
  for (const fs::path& folder : folders) flags.push_back(concat({"-idirafter", folder.string()}));
  return flags;
}

// By the include path if that leads to it, and otherwise from the generated file.
std::string include_path(const fs::path& header, const fs::path& output,
                         clang::CompilerInstance& compiler) {
  std::vector<fs::path> folders{output};
  for (const auto& entry : compiler.getPreprocessor().getHeaderSearchInfo().search_dir_range()) {
    llvm::SmallString<256> folder(entry.getName());
    compiler.getFileManager().makeAbsolutePath(folder);
    folders.push_back(full_path(folder.c_str()));
  }
  for (const fs::path& folder : folders) {
    const fs::path relative = header.lexically_relative(folder);
    if (relative.empty() || *relative.begin() == "..") continue;
    const auto found = llvm::find_if(folders, [&](const fs::path& each) {
      return llvm::sys::fs::exists((each / relative).string());
    });
    if (found != folders.end() && *found == folder) return relative.generic_string();
  }
  return header.lexically_relative(output).generic_string();
}

std::string escaped_for_make(llvm::StringRef path) {
  std::string result;
  for (const char each : path) {
    if (each == ' ' || each == '#') result += '\\';
    if (each == '$') result += '$';
    result += each;
  }
  return result;
}

std::string dependencies(const fs::path& target, clang::CompilerInstance& compiler) {
  const clang::SourceManager& sources = compiler.getSourceManager();
  std::set<std::string> files;
  for (auto each = sources.fileinfo_begin(); each != sources.fileinfo_end(); ++each) {
    if (each->first == sources.getFileEntryRefForID(sources.getMainFileID())) continue;
    llvm::SmallString<256> path(each->first.getName());
    compiler.getFileManager().makeAbsolutePath(path);
    files.insert(full_path(path.c_str()).string());
  }
  std::string text = escaped_for_make(target.string()) + ':';
  for (const std::string& file : files) text += concat({" \\\n  ", escaped_for_make(file)});
  return text + '\n';
}

// A file that would not change keeps its time, so that nothing is compiled again.
Status write_if_changed(const fs::path& path, const std::string& text) {
  const auto old = llvm::MemoryBuffer::getFile(path.string());
  if (old && (*old)->getBuffer() == text) return Status::ok;
  if (const std::error_code error =
          llvm::sys::fs::create_directories(path.parent_path().string())) {
    return fail("cannot create '" + path.parent_path().string() + "': " + error.message());
  }
  return write_output(path.string(), text);
}

bool is_file_stem(llvm::StringRef name) {
  return !name.empty() && llvm::all_of(name, [](char each) {
    return llvm::isAlnum(each) || llvm::StringRef("_-.+").contains(each);
  });
}

Status check_options(const Module& module) {
  if (module.package.empty())
    return fail("give the Kotlin package, as in --package com.example.notes");
  if (!llvm::all_of(llvm::split(module.package, '.'), is_plain_name)) {
    return fail("'" + module.package +
                "' is not a package; write names of letters, digits and '_', with dots between");
  }
  const llvm::StringRef root = llvm::StringRef(module.package).split('.').first;
  if (root == "java" || root == "kotlin" || module.package == "galpi") {
    return fail("the package '" + module.package + "' is reserved; choose one of your own");
  }
  for (const std::string& name : {module.library, module.name}) {
    if (!is_file_stem(name)) {
      return fail("'" + name +
                  "' cannot name a library or a file; use letters, digits, '_', '-' and '.'");
    }
  }
  if (!module.on_load.empty() && !is_plain_name(module.on_load)) {
    return fail("--on-load takes the name of a function, with no namespace");
  }
  return Status::ok;
}

Status read_module(llvm::ArrayRef<std::string> headers, const fs::path& output,
                   clang::CompilerInstance& compiler, Module& module) {
  std::vector<const clang::FileEntry*> entries;
  for (const std::string& header : headers) {
    entries.push_back(*compiler.getFileManager().getOptionalFileRef(header));
    module.includes.push_back(include_path(header, output, compiler));
  }
  Problems problems;
  read_headers(compiler.getSema(), entries, module, problems);
  check_crossings(module, problems);
  name_members(module, problems);
  print_problems(problems, compiler.getSourceManager());
  if (!problems.empty()) return Status::findings;
  if (module.declarations.empty() && module.members.functions.empty() &&
      module.members.properties.empty()) {
    fail(
        "there is nothing to bind; name the headers that hold the declarations, not one that "
        "includes them");
    return Status::findings;
  }
  return Status::ok;
}

}  // namespace
}  // namespace bind

BindCommand::BindCommand()
    : Command("bind", "Write a Kotlin API, and its JNI code, for C++ headers"),
      package_("package", llvm::cl::desc("The Kotlin package"), llvm::cl::value_desc("PACKAGE"),
               llvm::cl::sub(subcommand()), llvm::cl::cat(category())),
      output_("o", llvm::cl::desc("Write into this directory; by default, the current one"),
              llvm::cl::value_desc("DIR"), llvm::cl::init("."), llvm::cl::sub(subcommand()),
              llvm::cl::cat(category())),
      library_(
          "library", llvm::cl::desc("For System.loadLibrary; by default, the end of the package"),
          llvm::cl::value_desc("NAME"), llvm::cl::sub(subcommand()), llvm::cl::cat(category())),
      name_("name",
            llvm::cl::desc("Write NAME.kt, NAME_jni.cpp and NAME.pro; by default, the library"),
            llvm::cl::value_desc("NAME"), llvm::cl::sub(subcommand()), llvm::cl::cat(category())),
      on_load_("on-load",
               llvm::cl::desc("Define 'jint FUNCTION(JavaVM*)' for your own JNI_OnLoad to call"),
               llvm::cl::value_desc("FUNCTION"), llvm::cl::sub(subcommand()),
               llvm::cl::cat(category())),
      depfile_("depfile", llvm::cl::desc("List the headers that were read, for Make or Ninja"),
               llvm::cl::value_desc("FILE"), llvm::cl::sub(subcommand()),
               llvm::cl::cat(category())) {
  remove_header_filter();
}

Status BindCommand::run(const Inputs& inputs) {
  bind::Module module;
  module.package = package_;
  module.library = library_.empty() ? package_.substr(package_.rfind('.') + 1) : library_;
  module.name = name_.empty() ? module.library : name_;
  module.on_load = on_load_;
  if (const Status status = bind::check_options(module); status != Status::ok) return status;

  Inputs headers = inputs;
  headers.files.clear();
  for (const std::string& file : inputs.files) {
    std::string path = bind::full_path(file).string();
    if (!llvm::is_contained(headers.files, path)) headers.files.push_back(std::move(path));
  }
  const std::filesystem::path folder = bind::full_path(output_.getValue());
  // A build tool knows the output by the name that it gave.
  const std::filesystem::path source =
      std::filesystem::path(output_.getValue()) / (module.name + "_jni.cpp");
  std::vector<std::pair<std::filesystem::path, std::string>> files;
  const Status status =
      analyse_headers(headers, bind::last_resort_flags(), [&](clang::CompilerInstance& compiler) {
        if (!depfile_.empty()) {
          files.emplace_back(bind::full_path(depfile_.getValue()),
                             bind::dependencies(source.lexically_normal(), compiler));
        }
        return bind::read_module(headers.files, folder, compiler, module);
      });
  if (status != Status::ok) return status;

  files.emplace_back(folder / source.filename(), bind::print_cpp(module));
  files.emplace_back(folder / (module.name + ".kt"), bind::print_kotlin(module));
  files.emplace_back(folder / (module.name + ".pro"), bind::print_shrinker_rules(module));
  for (const auto& [path, text] : files) {
    if (bind::write_if_changed(path, text) != Status::ok) return Status::failed;
  }
  return Status::ok;
}

}  // namespace galpi::tool

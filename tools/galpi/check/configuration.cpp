#include "check/configuration.hpp"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/GlobPattern.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLTraits.h>

#include "check/syntax.hpp"

LLVM_YAML_IS_SEQUENCE_VECTOR(galpi::tool::check::Rule)

template <>
struct llvm::yaml::ScalarEnumerationTraits<galpi::tool::check::Rule> {
  static void enumeration(IO& io, galpi::tool::check::Rule& rule) {
    for (const auto& [index, text] : llvm::enumerate(galpi::tool::check::rule_texts)) {
      io.enumCase(rule, text.name, static_cast<galpi::tool::check::Rule>(index));
    }
  }
};

template <>
struct llvm::yaml::MappingTraits<galpi::tool::check::Configuration> {
  static void mapping(IO& io, galpi::tool::check::Configuration& configuration) {
    io.mapOptional("spawning", configuration.spawning);
    io.mapOptional("continuations", configuration.continuations);
    io.mapOptional("blocking", configuration.blocking);
    io.mapOptional("cancellable", configuration.cancellable);
    io.mapOptional("disable", configuration.disable);
  }

  // A name that can match nothing would turn its check off in silence.
  static std::string validate(IO& /*io*/, galpi::tool::check::Configuration& configuration) {
    const Regex qualified_name("^(::)?[^][[:space:]:(){}<>,;\\]+(::[^][[:space:]:(){}<>,;\\]+)*$");
    for (const std::string& name :
         concat<std::string>(configuration.spawning, configuration.continuations,
                             configuration.blocking, configuration.cancellable)) {
      if (!qualified_name.match(name)) {
        return "'" + name + "' is not a name such as db::Connection::query, with no arguments";
      }
    }
    return "";
  }
};

namespace galpi::tool::check {

std::string find_configuration(StringRef source) {
  namespace path = llvm::sys::path;
  for (StringRef folder = path::parent_path(source); !folder.empty();
       folder = path::parent_path(folder)) {
    SmallString<256> candidate = folder;
    path::append(candidate, ".galpi-check.yaml");
    if (llvm::sys::fs::exists(candidate)) return candidate.str().str();
  }
  return "";
}

llvm::Expected<Configuration> read_configuration(StringRef path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  if (!buffer) {
    return llvm::createStringError("cannot read '" + path + "': " + buffer.getError().message());
  }
  const StringRef text = (*buffer)->getBuffer();
  if (text.contains('\0')) return llvm::createStringError("'" + path + "' is not UTF-8 text");
  std::string problem;
  const auto note_first = [](const llvm::SMDiagnostic& diagnostic, void* context) {
    auto& first = *static_cast<std::string*>(context);
    if (!first.empty()) return;
    first = std::to_string(diagnostic.getLineNo()) + ": " + diagnostic.getMessage().str() +
            ", at: " + diagnostic.getLineContents().trim().str();
    // YAML takes such a name for an alias.
    if (llvm::Regex("(^|[[,]|[-:] )[[:space:]]*\\*").match(diagnostic.getLineContents())) {
      first += "; put quotes round a name that begins with *";
    }
  };
  llvm::yaml::Input input(text, nullptr, note_first, &problem);
  Configuration configuration;
  input >> configuration;
  if (input.error()) return llvm::createStringError(path + ":" + problem);
  return configuration;
}

std::string plain_name_of(const NamedDecl* decl) {
  std::string name;
  for (const Decl* part = decl; part != nullptr;
       part = cast_or_null<Decl>(part->getDeclContext())) {
    const auto* named = dyn_cast<NamedDecl>(part);
    const auto* space = dyn_cast<NamespaceDecl>(part);
    if (name_of(named).empty() || (space != nullptr && space->isInline())) continue;
    name.insert(0, name_of(named).str() + (name.empty() ? "" : "::"));
  }
  return name;
}

bool is_listed(const NamedDecl* decl, ArrayRef<std::string> names) {
  if (names.empty() || name_of(decl).empty()) return false;
  const std::string whole = "::" + plain_name_of(decl);
  return llvm::any_of(names, [&](const std::string& name) {
    const std::string pattern = name.starts_with("::") ? name : "*::" + name;
    return llvm::cantFail(llvm::GlobPattern::create(pattern)).match(whole);
  });
}

}  // namespace galpi::tool::check

#include "driver/imitation.hpp"

#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <array>

#include "driver/library_headers.hpp"

namespace galpi::tool {
namespace {

using clang::IdentifierInfo;
using clang::MacroInfo;

// The other compiler's macros are defined under this prefix, so that Clang's lexer reads them.
constexpr llvm::StringLiteral stand_in = "__galpi_their_";
// What the stand-in for a question expands to. It is defined anew for each question.
constexpr llvm::StringLiteral answer = "__galpi_answer";

// Clang's built-in macros that are passed on to the other compiler, if it has them.
constexpr std::array<llvm::StringLiteral, 5> questions{
    "__has_builtin", "__has_attribute", "__has_cpp_attribute", "__has_feature", "__has_extension"};
// Those that Clang answers itself, if the other compiler has them.
constexpr std::array<llvm::StringLiteral, 11> other_built_ins{"__has_warning",
                                                              "__has_declspec_attribute",
                                                              "__has_c_attribute",
                                                              "__has_constexpr_builtin",
                                                              "__has_embed",
                                                              "__is_identifier",
                                                              "__building_module",
                                                              "__is_target_arch",
                                                              "__is_target_vendor",
                                                              "__is_target_os",
                                                              "__is_target_environment"};

// They announce std::float32_t and its kin, which are types that Clang lacks.
bool selects_what_clang_lacks(llvm::StringRef name) {
  return name.starts_with("__STDCPP_FLOAT") || name.starts_with("__STDCPP_BFLOAT");
}

llvm::StringSet<> built_ins_of(const Toolchain& toolchain) {
  std::string source;
  for (const llvm::StringRef name :
       llvm::concat<const llvm::StringLiteral>(questions, other_built_ins)) {
    source += ("#ifdef " + name + "\n\"" + name + "\"\n#endif\n").str();
  }
  llvm::StringSet<> names;
  for (const llvm::StringRef line :
       llvm::split(toolchain.probe.preprocess({"-P"}, source).output, '\n')) {
    names.insert(line.trim().trim('"'));
  }
  return names;
}

/// Exchanges two sets of macros whenever the preprocessor enters or leaves a library's header.
class MacroSwitch : public clang::PPCallbacks {
 public:
  MacroSwitch(const Toolchain& toolchain, const CompilerProbe& clang,
              clang::Preprocessor& preprocessor)
      : toolchain_(&toolchain),
        clang_(&clang),
        preprocessor_(&preprocessor),
        library_headers_(preprocessor.getSourceManager(), toolchain.include_folders) {}

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        clang::SourceLocation /*place*/) override {
    const clang::SourceManager& sources = preprocessor_->getSourceManager();
    // The main file is entered first, but nothing of it is read before the predefined macros.
    const bool is_start =
        file == sources.getMainFileID() && reason == LexedFileChangeReason::EnterFile;
    if (is_start || file == preprocessor_->getPredefinesFileID()) return;
    place_ = sources.getLocForStartOfFile(file);
    if (set_aside_.empty()) find_differences();
    if (shows_theirs_ == library_headers_.contains(file)) exchange();
    if (shows_theirs_ && !has_library_macros_ &&
        sources.getBufferData(file).contains("__cpp_lib_")) {
      add_library_macros();
    }
  }

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition,
                    clang::SourceRange /*range*/, const clang::MacroArgs* arguments) override {
    if (!questions_.contains(definition.getMacroInfo())) return;
    std::string question = name.getIdentifierInfo()->getName().str() + "(";
    for (const clang::Token* token = arguments->getUnexpArgument(0); token->isNot(clang::tok::eof);
         ++token) {
      question += preprocessor_->getSpelling(*token);
    }
    const llvm::StringRef reply =
        llvm::StringRef(toolchain_->probe.preprocess({"-P"}, question + ")\n").output).trim();
    define(identifier(answer), number(reply.empty() ? "0" : reply));
  }

 private:
  IdentifierInfo* identifier(const llvm::Twine& name) {
    return preprocessor_->getIdentifierInfo(name.str());
  }
  MacroInfo* macro(const llvm::Twine& name) {
    return preprocessor_->getMacroInfo(identifier(name));
  }

  MacroInfo* number(llvm::StringRef digits) {
    clang::Token token{};
    token.startToken();
    token.setKind(clang::tok::numeric_constant);
    preprocessor_->CreateString(digits, token);
    MacroInfo* info = preprocessor_->AllocateMacroInfo(place_);
    info->setDefinitionEndLoc(place_);
    info->setTokens({token}, preprocessor_->getPreprocessorAllocator());
    return info;
  }

  // With no `info`, it undefines.
  void define(IdentifierInfo* name, MacroInfo* info) {
    if (info != nullptr) {
      preprocessor_->appendDefMacroDirective(name, info, place_);
    } else if (name->hasMacroDefinition()) {
      preprocessor_->appendMacroDirective(
          name, new (preprocessor_->getPreprocessorAllocator()) clang::UndefMacroDirective(place_));
    }
  }

  void exchange() {
    for (auto& [name, other] : set_aside_)
      define(name, std::exchange(other, preprocessor_->getMacroInfo(name)));
    shows_theirs_ = !shows_theirs_;
  }

  void find_differences() {
    for (const auto& entry : preprocessor_->macros()) {
      const llvm::StringRef name = entry.first->getName();
      const MacroInfo* ours = macro(name);
      if (ours != nullptr && !ours->isBuiltinMacro() && !name.starts_with(stand_in) &&
          !toolchain_->macros.contains(name.str())) {
        set_aside_[identifier(name)] = nullptr;
      }
    }
    for (const auto& entry : toolchain_->macros) {
      const MacroInfo* ours = macro(entry.first);
      MacroInfo* theirs = macro(stand_in + entry.first);
      const bool is_same = ours != nullptr && (ours->isBuiltinMacro() ||
                                               ours->isIdenticalTo(*theirs, *preprocessor_, true));
      if (!is_same && !selects_what_clang_lacks(entry.first))
        set_aside_[identifier(entry.first)] = theirs;
    }
    const llvm::StringSet<> built_ins = built_ins_of(*toolchain_);
    for (const llvm::StringRef name : questions) {
      questions_.insert(macro(stand_in + name));
      set_aside_[identifier(name)] = built_ins.contains(name) ? macro(stand_in + name) : nullptr;
    }
    for (const llvm::StringRef name : other_built_ins) {
      if (!built_ins.contains(name)) set_aside_[identifier(name)] = nullptr;
    }
    set_aside_.erase(identifier("__malloc__"));
    // -D and -U hold for everyone.
    for (const auto& option : preprocessor_->getPreprocessorOpts().Macros) {
      set_aside_.erase(identifier(
          llvm::StringRef(option.first).take_until([](char c) { return c == '=' || c == '('; })));
    }
  }

  // The C++ library announces some features to one compiler alone.
  void add_library_macros() {
    has_library_macros_ = true;
    Macros theirs = toolchain_->probe.preprocess({"-dM"}, "#include <version>\n").macros();
    Macros ours = clang_->preprocess({"-dM"}, "#include <version>\n").macros();
    for (const auto& entry : ours) theirs.try_emplace(entry.first);
    for (const auto& [name, value] : theirs) {
      if (!name.starts_with("__cpp_lib_") || ours[name] == value) continue;
      set_aside_[identifier(name)] = macro(name);
      define(identifier(name), value.empty() ? nullptr : number(llvm::StringRef(value).trim()));
    }
  }

  const Toolchain* toolchain_;
  const CompilerProbe* clang_;
  clang::Preprocessor* preprocessor_;
  LibraryHeaders library_headers_;
  llvm::MapVector<IdentifierInfo*, MacroInfo*> set_aside_;  // The set that is not in force.
  llvm::DenseSet<const MacroInfo*> questions_;
  clang::SourceLocation place_;
  bool shows_theirs_ = false;
  bool has_library_macros_ = false;
};

}  // namespace

void imitate(const Toolchain& toolchain, const CompilerProbe& clang,
             clang::Preprocessor& preprocessor) {
  // GCC's attribute may name a deallocator, as it does in omp.h. Clang's takes no argument.
  std::string definitions = "#define __malloc__(...) __malloc__\n";
  for (const auto& [name, rest] : toolchain.macros)
    definitions += ("#define " + stand_in + name + rest + "\n").str();
  for (const llvm::StringRef name : questions)
    definitions += ("#define " + stand_in + name + "(...) " + answer + "\n").str();
  preprocessor.setPredefines(definitions + preprocessor.getPredefines());
  preprocessor.addPPCallbacks(std::make_unique<MacroSwitch>(toolchain, clang, preprocessor));
}

}  // namespace galpi::tool

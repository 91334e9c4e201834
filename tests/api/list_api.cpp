// list_api FILE FLAG...: prints as JSON the public declarations that FILE includes, and its sample
// calls. declarations.py reads that, and says what each field means.

#include <clang-c/Index.h>

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <regex>
#include <set>
#include <string>
#include <vector>

namespace {

struct Declaration {
  CXCursor cursor;
  std::string scope;
  std::string text;  // As it is written, without its body.
  std::vector<Declaration> members;
};

std::string take(CXString string) {
  const char* text = clang_getCString(string);
  std::string copy = text ? text : "";
  clang_disposeString(string);
  return copy;
}

std::string name_of(CXCursor cursor) { return take(clang_getCursorSpelling(cursor)); }

std::vector<CXCursor> children_of(CXCursor parent) {
  std::vector<CXCursor> children;
  const auto collect = [](CXCursor child, CXCursor /*parent*/, CXClientData found) {
    static_cast<std::vector<CXCursor>*>(found)->push_back(child);
    return CXChildVisit_Continue;
  };
  clang_visitChildren(parent, collect, &children);
  return children;
}

bool is_class(CXCursor cursor) {
  return cursor.kind == CXCursor_ClassDecl || cursor.kind == CXCursor_StructDecl ||
         cursor.kind == CXCursor_ClassTemplate ||
         cursor.kind == CXCursor_ClassTemplatePartialSpecialization;
}

bool is_function(CXCursor cursor) {
  return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_FunctionTemplate ||
         cursor.kind == CXCursor_CXXMethod || cursor.kind == CXCursor_Constructor ||
         cursor.kind == CXCursor_Destructor || cursor.kind == CXCursor_ConversionFunction;
}

struct Place {
  std::string header;  // Such as galpi/job/job.hpp, or empty outside galpi's headers.
  unsigned line = 0;
};

Place place_of(CXSourceLocation location) {
  Place place;
  CXFile file = nullptr;
  clang_getFileLocation(location, &file, &place.line, nullptr, nullptr);
  const std::string path = take(clang_getFileName(file));
  const std::size_t root = path.rfind("include/galpi/");
  if (root != std::string::npos) place.header = path.substr(path.find('/', root) + 1);
  return place;
}

/// The same for a declaration and for all that is instantiated from it.
std::string id_of(CXCursor cursor) {
  while (!clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor))) {
    cursor = clang_getSpecializedCursorTemplate(cursor);
  }
  const Place place = place_of(clang_getCursorLocation(clang_getCanonicalCursor(cursor)));
  return place.header + ":" + std::to_string(place.line);
}

bool has_deduced_result(CXCursor cursor) {
  if (!is_function(cursor)) return false;
  CXType type = clang_getCursorResultType(cursor);
  while (type.kind == CXType_Pointer || type.kind == CXType_LValueReference ||
         type.kind == CXType_RValueReference) {
    type = clang_getPointeeType(type);
  }
  return type.kind == CXType_Auto;
}

bool is_listed(CXCursor cursor) {
  if (clang_getCXXAccessSpecifier(cursor) == CX_CXXPrivate) return false;
  if (is_class(cursor)) {
    return clang_isCursorDefinition(cursor) != 0 && name_of(cursor) != "promise_type";
  }
  if (is_function(cursor)) return clang_equalCursors(cursor, clang_getCanonicalCursor(cursor)) != 0;
  // That of the C API is listed with its typedef.
  if (cursor.kind == CXCursor_EnumDecl) return !name_of(cursor).starts_with("galpi_");
  switch (cursor.kind) {
    case CXCursor_ConceptDecl:
    case CXCursor_FieldDecl:
    case CXCursor_TypeAliasDecl:
    case CXCursor_TypeAliasTemplateDecl:
    case CXCursor_TypedefDecl:
    case CXCursor_UsingDeclaration:
    case CXCursor_VarDecl:
      return true;
    default:
      return false;
  }
}

/// libclang has no extent for a template that is one only by an `auto` parameter. That is taken to
/// run from the line of its name to the end of its body.
CXSourceRange extent_of(CXCursor cursor) {
  const CXSourceRange extent = clang_getCursorExtent(cursor);
  if (!clang_Range_isNull(extent)) return extent;
  CXFile file = nullptr;
  unsigned line = 0;
  clang_getFileLocation(clang_getCursorLocation(cursor), &file, &line, nullptr, nullptr);
  return clang_getRange(clang_getLocation(clang_Cursor_getTranslationUnit(cursor), file, line, 1),
                        clang_getRangeEnd(clang_getCursorExtent(children_of(cursor).back())));
}

std::string source_of(CXCursor cursor) {
  const CXSourceRange extent = extent_of(cursor);
  CXFile file = nullptr;
  unsigned begin = 0;
  unsigned end = 0;
  clang_getFileLocation(clang_getRangeStart(extent), &file, nullptr, nullptr, &begin);
  clang_getFileLocation(clang_getRangeEnd(extent), nullptr, nullptr, nullptr, &end);
  static const std::regex platform_macro(
      R"(\bGALPI_(C_API|API|EXCEPTION|ALWAYS_INLINE|WARN_UNUSED)\s+)");
  const std::string source(
      clang_getFileContents(clang_Cursor_getTranslationUnit(cursor), file, nullptr) + begin,
      end - begin);
  return std::regex_replace(source.substr(source.find_first_not_of(' ')), platform_macro, "");
}

/// True of a function that is there only to turn a mistake into a clear compile error. It is
/// deleted or unavailable with a message, or gives NeedsAdapter, or begins with a static_assert and
/// names none of its parameters.
bool is_refusal(CXCursor function) {
  if (clang_getCursorAvailability(function) == CXAvailability_NotAvailable ||
      clang_CXXMethod_isDeleted(function)) {
    return !source_of(function).ends_with("= delete");
  }
  const CXType result = clang_getCursorResultType(function);
  if (take(clang_getTypeSpelling(result)).starts_with("detail::NeedsAdapter")) return true;

  std::vector<CXCursor> parts = children_of(function);
  if (parts.empty() || parts.back().kind != CXCursor_CompoundStmt) return false;
  const std::vector<CXCursor> body = children_of(parts.back());
  if (body.empty() || !source_of(body.front()).starts_with("static_assert")) return false;
  std::erase_if(parts, [](CXCursor part) { return part.kind != CXCursor_ParmDecl; });
  return !parts.empty() &&
         std::ranges::all_of(parts, [](CXCursor parameter) { return name_of(parameter).empty(); });
}

std::string without_body(std::string text, bool ends_at_colon) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
    const bool is_colon = ends_at_colon && text.compare(at, 3, " : ") == 0;
    if (depth == 0 && (text[at] == '{' || is_colon)) text.resize(at);
  }
  return text.erase(text.find_last_not_of(" \n") + 1);
}

void add_members(CXCursor type, const std::string& scope, std::vector<Declaration>& members);

void add(CXCursor cursor, const std::string& scope, std::vector<Declaration>& found) {
  // Such a constructor is public only so that the library can call it.
  static const std::regex takes_detail(R"(\([^)]*detail::(?!Callback))");
  static const std::regex hidden_base(R"((\s*:|,)\s*(private [\w:]+|public detail::\w+(<.*>)?))");
  if (!is_listed(cursor) || name_of(clang_getCursorSemanticParent(cursor)) == "detail") return;
  if (is_function(cursor) && is_refusal(cursor)) return;
  Declaration declaration{cursor, scope, source_of(cursor), {}};
  if (is_class(cursor) || is_function(cursor)) {
    declaration.text = without_body(declaration.text, is_function(cursor));
  }
  if (cursor.kind == CXCursor_Constructor && std::regex_search(declaration.text, takes_detail)) {
    return;
  }
  if (cursor.kind == CXCursor_UsingDeclaration && declaration.text.starts_with("using detail"))
    return;
  if (clang_getCXXAccessSpecifier(cursor) == CX_CXXProtected) {
    if (declaration.text.find("detail::") != std::string::npos) return;
    declaration.text.insert(0, "protected: ");
  }
  if (is_class(cursor)) {
    declaration.text = std::regex_replace(declaration.text, hidden_base, "");
    add_members(cursor, scope + "::" + name_of(cursor), declaration.members);
  }
  found.push_back(std::move(declaration));
}

void add_members(CXCursor type, const std::string& scope, std::vector<Declaration>& members) {
  // The bases in `detail` that are there to give a class its public members.
  static const std::set<std::string> mixins{"Receiving", "Sending"};
  for (const CXCursor child : children_of(type)) {
    add(child, scope, members);
    if (child.kind == CXCursor_FriendDecl) {
      // The other friends are how the library reaches what is private.
      for (const CXCursor each : children_of(child)) {
        if (name_of(each).starts_with("operator")) add(each, scope, members);
      }
    }
    if (child.kind != CXCursor_CXXBaseSpecifier) continue;
    for (const CXCursor part : children_of(child)) {
      if (part.kind == CXCursor_NamespaceRef) continue;
      const CXCursor base = clang_getCursorDefinition(part);
      if (mixins.contains(name_of(base))) add_members(base, scope, members);
      break;
    }
  }
}

void add_namespace(CXCursor space, const std::string& scope, std::vector<Declaration>& found) {
  for (const CXCursor child : children_of(space)) {
    if (place_of(clang_getCursorLocation(child)).header.empty() || name_of(child) == "detail") {
      continue;
    }
    if (child.kind == CXCursor_Namespace) {
      add_namespace(child, scope + (scope.empty() ? "" : "::") + name_of(child), found);
    } else if (child.kind == CXCursor_LinkageSpec) {
      add_namespace(child, scope, found);
    } else if (!scope.empty() || name_of(child).starts_with("galpi_")) {
      add(child, scope, found);
    }
  }
}

void print(const std::vector<Declaration>& declarations) {
  const char* separator = "";
  std::cout << '[';
  for (const auto& [cursor, scope, text, members] : declarations) {
    const CXSourceRange extent = extent_of(cursor);
    const Place start = place_of(clang_getRangeStart(extent));
    std::cout << separator << "{\"id\":" << std::quoted(id_of(cursor))
              << ",\"header\":" << std::quoted(start.header) << ",\"first_line\":" << start.line
              << ",\"last_line\":" << place_of(clang_getRangeEnd(extent)).line
              << ",\"scope\":" << std::quoted(scope) << ",\"name\":" << std::quoted(name_of(cursor))
              << ",\"text\":" << std::quoted(text)
              << ",\"comment\":" << std::quoted(take(clang_Cursor_getRawCommentText(cursor)))
              << ",\"is_class\":" << is_class(cursor) << ",\"is_function\":" << is_function(cursor)
              << ",\"has_deduced_result\":" << has_deduced_result(cursor) << ",\"members\":";
    print(members);
    std::cout << "}\n";
    separator = ",";
  }
  std::cout << ']';
}

/// The outermost call to a function of galpi's that is not in `detail`, or else an empty string.
std::string id_of_callee(CXCursor expression) {
  const CXCursor callee = clang_getCursorReferenced(expression);
  if (expression.kind == CXCursor_CallExpr && callee.kind != CXCursor_Constructor &&
      !place_of(clang_getCursorLocation(callee)).header.empty() &&
      name_of(clang_getCursorSemanticParent(callee)) != "detail") {
    return id_of(callee);
  }
  for (const CXCursor child : children_of(expression)) {
    if (std::string id = id_of_callee(child); !id.empty()) return id;
  }
  return "";
}

/// A sample is a variable of the type `Facts<decltype(call)>`, whose value is the call's text.
void print_samples(CXCursor unit) {
  const char* separator = "";
  std::cout << '[';
  for (const CXCursor sample : children_of(unit)) {
    if (sample.kind != CXCursor_VarDecl || !name_of(sample).starts_with("sample_")) continue;
    const CXCursor text = children_of(clang_Cursor_getVarDeclInitializer(sample)).front();
    const CXType facts = clang_getCanonicalType(clang_getCursorType(sample));
    std::cout << separator << "{\"callee\":" << std::quoted(id_of_callee(sample))
              << ",\"call\":" << name_of(text) << ",\"facts\":[";
    for (int index = 0; index < clang_Type_getNumTemplateArguments(facts); ++index) {
      const CXType fact = clang_Type_getTemplateArgumentAsType(facts, static_cast<unsigned>(index));
      std::cout << (index > 0 ? "," : "") << std::quoted(take(clang_getTypeSpelling(fact)));
    }
    std::cout << "]}\n";
    separator = ",";
  }
  std::cout << ']';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::cerr << "usage: list_api FILE FLAG...\n";
    return 2;
  }
  // An incomplete unit instantiates only the bodies that a type depends on.
  CXTranslationUnit unit =
      clang_parseTranslationUnit(clang_createIndex(0, 1), argv[1], argv + 2, argc - 2, nullptr, 0,
                                 CXTranslationUnit_Incomplete);
  if (!unit || clang_getNumDiagnostics(unit) > 0) {
    std::cerr << "list_api: " << argv[1] << " does not compile cleanly\n";
    return 1;
  }
  std::vector<Declaration> declarations;
  add_namespace(clang_getTranslationUnitCursor(unit), "", declarations);
  std::cout << std::boolalpha << "{\"declarations\":";
  print(declarations);
  std::cout << ",\"samples\":";
  print_samples(clang_getTranslationUnitCursor(unit));
  std::cout << "}\n";
}

// list_api list|reference FILE FLAG...: prints the public declarations that FILE includes, one to a
// line or as a Markdown page.

#include <clang-c/Index.h>

#include <iostream>
#include <map>
#include <regex>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace {

struct Declaration {
  std::string scope;
  std::string text;  // As it is written, without its body.
  std::string comment;
  bool is_class = false;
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

std::string source_of(CXCursor cursor) {
  const CXSourceRange extent = clang_getCursorExtent(cursor);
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
  return std::regex_replace(source, platform_macro, "");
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
  Declaration declaration{
      scope, source_of(cursor), take(clang_Cursor_getRawCommentText(cursor)), is_class(cursor), {}};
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
    if (child.kind != CXCursor_CXXBaseSpecifier) continue;
    for (const CXCursor part : children_of(child)) {
      if (part.kind == CXCursor_NamespaceRef) continue;
      const CXCursor base = clang_getCursorDefinition(part);
      if (mixins.contains(name_of(base))) add_members(base, scope, members);
      break;
    }
  }
}

using Headers = std::map<std::string, std::vector<Declaration>>;

void add_namespace(CXCursor space, const std::string& scope, Headers& headers) {
  for (const CXCursor child : children_of(space)) {
    CXFile file = nullptr;
    clang_getFileLocation(clang_getCursorLocation(child), &file, nullptr, nullptr, nullptr);
    const std::string path = take(clang_getFileName(file));
    const std::size_t root = path.rfind("include/galpi/");
    if (root == std::string::npos || name_of(child) == "detail") continue;
    if (child.kind == CXCursor_Namespace) {
      add_namespace(child, scope + (scope.empty() ? "" : "::") + name_of(child), headers);
    } else if (child.kind == CXCursor_LinkageSpec) {
      add_namespace(child, scope, headers);
    } else if (!scope.empty() || name_of(child).starts_with("galpi_")) {
      add(child, scope, headers[path.substr(path.find('/', root) + 1)]);
    }
  }
}

void print_lines(std::span<const Declaration> declarations) {
  static const std::regex remark(R"(//.*|/\*[^*]*\*[^/]*?/|\[\[[^\]]*\]\])");
  static const std::regex wrap(R"(\(\s+)");
  static const std::regex space(R"(\s+)");
  for (const Declaration& each : declarations) {
    const std::string line = each.scope + ": " + std::regex_replace(each.text, remark, "");
    std::cout << std::regex_replace(std::regex_replace(line, wrap, "("), space, " ") << '\n';
    print_lines(each.members);
  }
}

void print_synopsis(const Declaration& declaration, const std::string& indent) {
  const bool trails = declaration.comment.starts_with("///<");
  if (!declaration.comment.empty() && !trails) std::cout << indent << declaration.comment << '\n';
  std::cout << indent << declaration.text;
  if (declaration.is_class) {
    std::cout << " {\n";
    for (const Declaration& member : declaration.members) {
      if (member.comment.starts_with("/// ") && &member != declaration.members.data()) {
        std::cout << '\n';
      }
      print_synopsis(member, indent + "  ");
    }
    std::cout << indent << '}';
  }
  std::cout << ';' << (trails ? "  " + declaration.comment : "") << '\n';
}

void print_page(const Headers& headers) {
  std::cout << "# Reference\n\nEvery public declaration, by header. `scripts/update-api` generates "
               "this page from the headers.\n";
  for (const auto& [header, declarations] : headers) {
    if (declarations.empty()) continue;
    std::cout << "\n## `<" << header << ">`\n\n```c++";
    std::string_view scope = "galpi";
    for (const Declaration& declaration : declarations) {
      if (declaration.scope != scope && !declaration.scope.empty()) {
        std::cout << "\n// In namespace " << (scope = declaration.scope) << ":\n";
      }
      std::cout << '\n';
      print_synopsis(declaration, "");
    }
    std::cout << "```\n";
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: list_api list|reference FILE FLAG...\n";
    return 2;
  }
  CXTranslationUnit unit = clang_parseTranslationUnit(clang_createIndex(0, 1), argv[2], argv + 3,
                                                      argc - 3, nullptr, 0, 0);
  if (!unit || clang_getNumDiagnostics(unit) > 0) {
    std::cerr << "list_api: " << argv[2] << " does not compile cleanly\n";
    return 1;
  }
  Headers headers;
  add_namespace(clang_getTranslationUnitCursor(unit), "", headers);
  if (std::string_view(argv[1]) == "reference") {
    print_page(headers);
  } else {
    for (const auto& [header, declarations] : headers) print_lines(declarations);
  }
}

"""Just enough reading of C++ to tell which names a file declares and uses in `detail`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

NOT_CODE = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | R"(\w*)\(.*?\)\1" | "(?:\\.|[^"\\\n])*"
      | (?<!\w)'(?:\\.|[^'\\\n])+' | ^[ \t]*\#(?:\\\n|[^\n])* | \[\[[^\]\n]*\]\]""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
TOKEN = re.compile(r"\w+|::|->|\S")
INTRODUCES_TYPE = {"class", "struct", "union", "enum", "concept", "using"}
PRECEDES_EXPRESSION = {"return", "co_return", "co_await", "co_yield", "throw", "else", "new"}
PRECEDES_NAME = {"namespace", "public", "protected", "private"}
KEYWORDS = {"alignas", "class", "const", "decltype", "namespace", "noexcept", "operator"}
KEYWORDS |= {"requires", "sizeof", "static_assert", "struct", "template", "typename", "void"}


@dataclass(frozen=True)
class Word:
    """An identifier, with its neighbours and its place."""

    text: str
    line: int
    before: str
    after: str
    qualifier: str  # The name before `::`, if there is one.
    sees_detail: bool  # Unqualified lookup here reaches galpi::detail.
    at_namespace_scope: bool

    def is_declared_here(self) -> bool:
        if self.before in INTRODUCES_TYPE:
            return self.after != "::"
        follows_type = self.before.isidentifier() or self.before in {"*", "&", ">"}
        starts_declarator = follows_type and self.before not in PRECEDES_EXPRESSION | PRECEDES_NAME
        return starts_declarator and self.after in {"(", "=", "{", ";", "[", ",", ")"}


def tokens(source: str) -> list[tuple[str, int]]:
    code = NOT_CODE.sub(lambda match: " " + "\n" * match[0].count("\n"), source)
    lines = enumerate(code.split("\n"), 1)
    return [(text, number) for number, line in lines for text in TOKEN.findall(line)]


def words(source: str) -> Iterator[Word]:
    found = [("", 0), ("", 0), *tokens(source), ("", 0)]
    scopes: list[list[str] | None] = []  # A namespace's names, or None for any other bracket.
    statement: list[str] = []
    using_detail = False
    template_depth = 0
    for index, (text, line) in enumerate(found[2:-1], 2):
        before = found[index - 1][0]
        if text == "<" and (before == "template" or template_depth > 0):
            template_depth += 1
        elif text == ">" and template_depth > 0:
            template_depth -= 1
        elif text in {"{", "("}:
            scopes.append(statement if text == "{" and "namespace" in statement[:2] else None)
        elif text in {"}", ")"}:
            del scopes[-1:]
        elif text.isidentifier() and text not in KEYWORDS:
            yield Word(
                text,
                line,
                before,
                after=found[index + 1][0],
                qualifier=found[index - 2][0] if before == "::" else "",
                sees_detail=using_detail or any("detail" in (scope or []) for scope in scopes),
                at_namespace_scope=None not in scopes and template_depth == 0,
            )
        using_detail |= text == "detail" and statement[:2] == ["using", "namespace"]
        statement = [] if text in {";", "{", "}"} else [*statement, text]


def declared_in_detail(source: str) -> set[str]:
    return {
        word.text
        for word in words(source)
        if word.sees_detail and word.at_namespace_scope and word.is_declared_here()
    }


def uses_of_detail(source: str, own_names: set[str]) -> Iterator[Word]:
    """The words that may mean something in `detail`; unqualified ones unless in `own_names`."""
    for word in words(source):
        unqualified = word.before not in {"::", ".", "->"}
        if word.qualifier == "detail" or (
            unqualified and word.sees_detail and word.text not in own_names
        ):
            yield word

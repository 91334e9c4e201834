"""Turns the comment on a declaration into Markdown."""

import re
import textwrap

CONTRACT = r"(Cancellation|Threading|Lifetime|Throws|Errors):"
# Code in backticks, or else a word that can only be code: std::any, co_await, Task<T>, cancel().
NAME = r"\w+(?:::\w+|\.\w+(?=\())*"
CODE = re.compile(rf"(`[^`]*`)|({NAME}(?:<[^<>]*(?:<[^<>]*>)?>&?)?(?:\([\w, ]*\))?)")


def lines_of(comment: str) -> list[str]:
    """Without the markers. A comment after two slashes is not for users."""
    if comment.startswith("/*"):
        return re.sub(r"^/\* | \*/$|^ \*( |$)", "", comment, flags=re.MULTILINE).splitlines()
    return re.findall(r"^ *///<? ?(.*)", comment, flags=re.MULTILINE)


def with_code_marked(prose: str) -> str:
    def mark(word: re.Match[str]) -> str:
        return f"`{word[2]}`" if word[2] and re.search("::|[_<(]", word[2]) else word[0]

    def escape(part: re.Match[str]) -> str:
        return {"<": "&lt;", "*": r"\*", "[": r"\["}.get(part[0], part[0])

    return re.sub(r"`[^`]*`|[<*\[]", escape, CODE.sub(mark, prose))


def wrapped(prose: str, label: str = "") -> str:
    return textwrap.fill(with_code_marked(" ".join(prose.split())), 100, initial_indent=label,
                         subsequent_indent="  " if label else "", break_long_words=False,
                         break_on_hyphens=False)


def as_markdown(comment: str) -> list[str]:
    """Its paragraphs, its code, and its contract as a list."""
    blocks = []
    text = re.sub(f"\n\n(?={CONTRACT})", "\n", "\n".join(lines_of(comment)))
    for paragraph in text.split("\n\n"):
        if paragraph.startswith("    "):
            blocks.append(f"```c++\n{textwrap.dedent(paragraph)}\n```")
            continue
        prose, *contract = re.split("^" + CONTRACT, paragraph, flags=re.MULTILINE)
        items = [wrapped(terms, label=f"- **{heading}:** ")
                 for heading, terms in zip(contract[::2], contract[1::2])]
        blocks += [wrapped(prose), "\n".join(items)]
    return [block for block in blocks if block]

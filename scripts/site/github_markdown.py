"""Makes Python-Markdown read a page as GitHub does."""

import html
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

LINK = re.compile(r"\]\((?P<path>[\w./+-]+)(?=[#)])")
CODE_BLOCK = re.compile(r"^( *)(`{3,}).*?^\1\2$", re.MULTILINE | re.DOTALL)


class Anchors:
    """Names the headings of one page, in their order."""

    def __init__(self) -> None:
        self.seen: Counter[str] = Counter()

    def __call__(self, heading: str, separator: str) -> str:
        name = re.sub(r"[^\w\- ]", "", html.unescape(heading).lower()).replace(" ", separator)
        earlier = self.seen[name]
        self.seen[name] += 1
        return f"{name}-{earlier}" if earlier else name


def linked_files(markdown: str, folder: Path) -> list[Path]:
    paths = [folder / link["path"] for link in LINK.finditer(CODE_BLOCK.sub("", markdown))]
    return [path.resolve() for path in paths if path.exists()]


def for_python_markdown(markdown: str, change_link: Callable[[re.Match[str]], str]) -> str:
    def change(part: re.Match[str]) -> str:
        if part[2]:
            return part[0]
        line = LINK.sub(change_link, part[0])
        # In a table GitHub needs `\|` in code too, where Python-Markdown would show the backslash.
        if line.startswith("|"):
            return re.sub("`[^`]*`", lambda code: code[0].replace(r"\|", "|"), line)
        # GitHub nests a list at two spaces, and Python-Markdown at four.
        return re.sub(r"^( +)- ", r"\1\1- ", line)

    code_block_or_line = re.compile(CODE_BLOCK.pattern + r"|^[^\n]+", CODE_BLOCK.flags)
    return code_block_or_line.sub(change, markdown)

"""Writes out the whole programs in Markdown pages, and prints their names.

A program is a ```cpp block that has `int main`, and becomes NAME.cpp. If the next block under the
same heading is a ```text block, that is its output, NAME.expected.
"""

import argparse
import json
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

BLOCK_OR_HEADING = re.compile(
    r"^ *```(?P<language>\w*)[^\n]*\n(?P<body>.*?)^ *``` *$|^#+ ", re.MULTILINE | re.DOTALL
)


@dataclass(frozen=True)
class Program:
    line: int
    source: str
    output: str | None


def find_programs(page: str) -> Iterator[Program]:
    pieces = list(BLOCK_OR_HEADING.finditer(page))
    for piece, following in zip(pieces, [*pieces[1:], None]):
        if piece["language"] == "cpp" and re.search(r"\bint main\b", piece["body"]):
            output = None
            if following and following["language"] == "text":
                output = textwrap.dedent(following["body"])
            line = page.count("\n", 0, piece.start("body")) + 1
            yield Program(line, textwrap.dedent(piece["body"]), output)


def update(path: Path, text: str | None) -> None:
    """Leaves an unchanged file alone, so that it is not compiled again."""
    if text is None:
        path.unlink(missing_ok=True)
    elif not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pages", type=Path, nargs="*")
    args = parser.parse_args()
    for page in args.pages:
        for number, program in enumerate(find_programs(page.read_text(encoding="utf-8-sig")), 1):
            name = re.sub(r"\W", "_", f"{page.stem}_{number}", flags=re.ASCII)
            origin = f"#line {program.line} {json.dumps(str(page), ensure_ascii=False)}\n"
            update(args.folder / f"{name}.cpp", origin + program.source)
            update(args.folder / f"{name}.expected", program.output)
            print(name)


if __name__ == "__main__":
    main()

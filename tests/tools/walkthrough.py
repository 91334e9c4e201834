#!/usr/bin/env python3
"""walkthrough.py GALPI: brings the code in docs/lowering-walkthrough.md up to date."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/lowering-walkthrough.md"
EXAMPLE = ROOT / "examples/post_item.cpp"
BLOCK = re.compile(r"(?<=```cpp\n).*?(?=```)", re.DOTALL)


def post_item(source: str) -> str:
    start = source.index("Task<std::string> post_item(")
    return source[start:source.index("\n}\n", start) + 3]


def current_page(galpi: str) -> str:
    """The page, with its four blocks of C++ taken from the example and from its lowered form."""
    command = [galpi, "lower", "--strict", str(EXAMPLE), "--", f"-I{ROOT / 'include'}"]
    lowered = post_item(subprocess.check_output(command, text=True))
    cuts = [lowered.index(f"  {start}") for start in
            ("using Promise", "const auto resume", "using Machine", "GALPI_LOWERED_END")]
    blocks = [post_item(EXAMPLE.read_text())]
    blocks += [textwrap.dedent(lowered[begin:end]) for begin, end in zip(cuts, cuts[1:])]
    return BLOCK.sub(lambda _: blocks.pop(0), PAGE.read_text())


if __name__ == "__main__":
    PAGE.write_text(current_page(sys.argv[1]))

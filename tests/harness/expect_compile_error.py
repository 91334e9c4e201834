"""Compiles a source of mistakes, and checks the first error that each of them gets.

A mistake runs from its `// error: TEXT` comment to the next one. The first line of its first error
must hold TEXT.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# Compilers quote source lines, comments included, but they indent those.
MESSAGE = re.compile(r"^(?P<file>\S.*?):(?P<line>\d+):\d+: (?P<text>.*)$", re.MULTILINE)
# Clang says after an error what it was instantiating, and GCC says so before.
CONTEXT_AFTER = ("note: in ", "note: while ")
CONTEXT_BEFORE = "  required from here"


@dataclass
class Error:
    text: str
    line: int  # The line of the source that led to it, or 0 if the compiler does not say.


def errors_in(output: str, source: Path) -> list[Error]:
    errors: list[Error] = []
    context = 0  # GCC does not repeat the context of the error before.
    is_in_header = False
    for message in MESSAGE.finditer(output):
        text = message["text"]
        line = int(message["line"]) if Path(message["file"]) == source else 0
        if text.startswith(("error: ", "fatal error: ")):
            errors.append(Error(text, line or context))
            is_in_header = not line
        elif line and text.startswith(CONTEXT_BEFORE):
            context = line
        elif line and is_in_header and text.startswith(CONTEXT_AFTER):
            errors[-1].line = line
    return errors


def complaints(expected: dict[int, str], errors: list[Error]) -> list[str]:
    first: dict[int, str] = {}
    for error in errors:
        if error.line:
            mistake = max((line for line in expected if line <= error.line), default=0)
            first.setdefault(mistake, error.text)
    # Clang loses the way back to the source through some late instantiations.
    unplaced = "\n".join(error.text for error in errors if not error.line)
    found = [f"an error comes before the first mistake: {first[0]}"] if 0 in first else []
    for line, text in expected.items():
        if text not in first.get(line, unplaced):
            found.append(f"line {line}: no message says first: {text}")
            found.append(f"  it gets: {first.get(line, 'no error')}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    lines = args.source.read_text(encoding="utf-8").splitlines()
    comments = (re.search(r"// error: (.*\S)", line) for line in lines)
    expected = {number: found[1] for number, found in enumerate(comments, 1) if found}
    if not expected:
        parser.error(f"{args.source} has no `// error: TEXT` comment")

    run = subprocess.run(
        [*args.compiler, "-fsyntax-only", args.source],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"LC_ALL": "C"},
        check=False,
    )
    if run.returncode == 0:
        print(f"{args.source} compiles, and should not")
        return 1
    wrong = complaints(expected, errors_in(run.stderr, args.source))
    if wrong:
        print(run.stderr, *wrong, sep="\n")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())

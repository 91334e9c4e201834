"""Runs a command, which must exit with 0 and print what a file holds.

A file named *.pattern holds one regular expression for each line of output.
"""

import argparse
import difflib
import itertools
import re
import subprocess
import sys
from pathlib import Path

MOST_LINES_SHOWN = 80


def resolve_patterns(patterns: list[str], printed: list[str]) -> list[str]:
    """Replaces each pattern that matches its line by that line, so a diff shows only the rest."""
    resolved = list(patterns)
    for index, (pattern, line) in enumerate(zip(patterns, printed)):
        resolved[index] = line if re.fullmatch(pattern, line) else f"/{pattern}/"
    return resolved


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expected", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if not args.expected.is_file():
        parser.error(f"{args.expected} does not exist")

    run = subprocess.run(args.command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    printed = run.stdout.split("\n")
    expected = args.expected.read_text(encoding="utf-8-sig").split("\n")
    if args.expected.suffix == ".pattern":
        expected = resolve_patterns(expected, printed)

    diff = difflib.unified_diff(expected, printed, str(args.expected), "printed", lineterm="")
    for line in itertools.islice(diff, MOST_LINES_SHOWN):
        print(line)
    if run.returncode != 0:
        print(f"{args.command[0]} ended with status {run.returncode}")
    return 0 if run.returncode == 0 and printed == expected else 1


if __name__ == "__main__":
    sys.exit(main())

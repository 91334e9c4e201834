"""Compiles a source, which must fail with the text of each of its `// error: TEXT` comments."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

# Compilers quote source lines, comments included, so only the messages themselves count.
MESSAGE = re.compile(r"^\S.*?: (?:fatal error|error|note): (.*)$", re.MULTILINE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("compiler", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    expected = re.findall(r"// error: (.*\S)", args.source.read_text(encoding="utf-8"))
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
    messages = "\n".join(MESSAGE.findall(run.stderr))
    absent = [text for text in expected if text not in messages]
    if absent:
        print(run.stderr, *(f"no message says: {text}" for text in absent), sep="\n")
    return 1 if absent else 0


if __name__ == "__main__":
    sys.exit(main())

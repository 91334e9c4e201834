#!/usr/bin/env python3
"""Fails if a declaration in public.txt has gone or changed, or if a new one is not recorded."""

import argparse
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROMISED = HERE / "public.txt"
REFERENCE = HERE.parents[1] / "docs" / "reference.md"


def complaints(promised: list[str], present: list[str]) -> list[str]:
    gone = [f"removed or changed, which breaks users' programs: {line}"
            for line in promised if line not in present]
    new = [f"new, so run scripts/update-api to promise it for ever: {line}"
           for line in present if line not in promised]
    return gone + new


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list_api")
    parser.add_argument("--include-dirs", required=True, help="separated by colons")
    parser.add_argument("--update", action="store_true",
                        help="add new declarations to the list, and write the reference")
    args = parser.parse_args()
    flags = ["-xc++", "-std=c++20", "-w", *(f"-I{path}" for path in args.include_dirs.split(":"))]

    def generate(form: str) -> str:
        command = [args.list_api, form, HERE / "everything.hpp", *flags]
        return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout

    present = generate("list").splitlines()
    promised = PROMISED.read_text(encoding="utf-8").splitlines()
    reference = generate("reference")
    if args.update:
        promised = sorted({*promised, *present})
        PROMISED.write_text("\n".join(promised) + "\n", encoding="utf-8")
        REFERENCE.write_text(reference, encoding="utf-8")

    found = complaints(promised, present)
    if REFERENCE.read_text(encoding="utf-8") != reference:
        found.append("docs/reference.md is out of date; run scripts/update-api")
    for complaint in found:
        print(complaint, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Checks that programs, once lowered, print what they print when Clang compiles them as they are.

    differential.py GALPI corpus
    differential.py GALPI generated FIRST COUNT
"""

import argparse
import difflib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import generate

CORPUS = Path(__file__).resolve().parent / "corpus"
FLAGS = ["-std=c++20", f"-I{CORPUS}"]
CLANG = ["clang++-19", "-fuse-ld=lld-19"]
GCC = ["g++-12"]
BUILDS = {
    f"{name}{suffix}": [*compiler, *flags]
    for name, compiler in (("clang", CLANG), ("gcc", GCC))
    for suffix, flags in (("-O0", ["-O0"]), ("-O2", ["-O2"]), ("-lto", ["-O2", "-flto"]),
                          ("-asan", ["-O0", "-fsanitize=address"]))
}
SEEDS_PER_FILE = 100
KEYWORD = re.compile(r"(?<!operator )\bco_(await|yield|return)\b")
TEXT = re.compile(r'"(\\.|[^"\\\n])*"')


class Mismatch(Exception):
    """A step failed, or a lowered program printed something else."""


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=900)
    if result.returncode != 0:
        raise Mismatch(f"{' '.join(map(str, command))} exited with {result.returncode}\n"
                       f"{result.stdout[-300:]}{result.stderr[:4000]}")
    return result.stdout


def output_of(source: Path, compiler: list[str]) -> str:
    binary = source.with_suffix("")
    run(*compiler, *FLAGS, "-w", source, "-o", binary)
    return run(binary)


def first_differences(expected: str, actual: str) -> str:
    """The differences in each part, between lines that begin with `== `, that has any."""
    report = []
    for wanted, got in zip(expected.split("== "), actual.split("== "), strict=False):
        if wanted != got:
            lines = difflib.unified_diff(wanted.splitlines(), got.splitlines(), lineterm="")
            report += [wanted.partition("\n")[0], *list(lines)[2:20]]
    return "\n".join(report[:200])


def compare(galpi: str, source: Path, builds: list[str]) -> None:
    expected = output_of(source, CLANG)
    lowered = source.with_suffix(".lowered.cpp")
    run(galpi, "lower", "--strict", source, "-o", lowered, "--", *FLAGS)
    if found := KEYWORD.search(TEXT.sub("", run(*CLANG, *FLAGS, "-w", "-E", lowered))):
        raise Mismatch(f"{lowered} still holds {found[0]}")
    for build in builds:
        actual = output_of(lowered, BUILDS[build])
        if actual != expected:
            raise Mismatch(f"{lowered} differs on {build}:\n{first_differences(expected, actual)}")
    print(f"{source.name}: {expected.count(chr(10))} lines alike on {', '.join(builds)}",
          flush=True)


def corpus_as_one() -> str:
    """The corpus in one file, each program in a namespace: eight builds rather than hundreds."""
    includes: set[str] = set()
    programs = calls = ""
    for path in sorted(CORPUS.glob("*.cpp")):
        text = path.read_text()
        includes.update(re.findall(r"^#include.*\n", text, re.MULTILINE))
        text = re.sub(r"^#include.*\n", "", text, flags=re.MULTILINE)
        programs += f"namespace {path.stem}_ {{\n{text.replace('int main(', 'void run(')}}}\n"
        calls += f'say("== {path.stem}");\n{path.stem}_::run();\n'
    return "".join(sorted(includes)) + programs + f"int main() {{\n{calls}}}\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("galpi")
    parser.add_argument("programs", choices=["corpus", "generated"])
    parser.add_argument("first", type=int, nargs="?", default=0)
    parser.add_argument("count", type=int, nargs="?", default=20)
    parser.add_argument("--builds", nargs="+", choices=BUILDS, default=list(BUILDS))
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the files there")
    arguments = parser.parse_args()

    if arguments.programs == "corpus":
        sources = {"corpus": corpus_as_one()}
    else:
        end = arguments.first + arguments.count
        sources = {f"seeds_{first}": generate.program(range(first, end)[:SEEDS_PER_FILE])
                   for first in range(arguments.first, end, SEEDS_PER_FILE)}
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in sources.items():
            source = folder / f"{name}.cpp"
            source.write_text(text)
            try:
                compare(arguments.galpi, source, arguments.builds)
            except Mismatch as mismatch:
                print(mismatch, file=sys.stderr, flush=True)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

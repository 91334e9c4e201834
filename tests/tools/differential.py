#!/usr/bin/env python3
"""Checks that programs, once lowered, print what they print when Clang compiles them as they are.

    differential.py GALPI corpus
    differential.py GALPI generated FIRST COUNT
"""

import argparse
import difflib
import functools
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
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


@dataclass
class Program:
    text: str
    builds: list[str]
    standard: str = "-std=c++20"
    tests_compiler: bool = False  # With #if, so that it is lowered for each compiler.
    is_header: bool = False


class Mismatch(Exception):
    """A step failed, or a lowered program printed something else."""


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=900)
    if result.returncode != 0:
        raise Mismatch(f"{' '.join(map(str, command))} exited with {result.returncode}\n"
                       f"{result.stdout[-300:]}{result.stderr[:4000]}")
    return result.stdout


def output_of(source: Path, compiler: list[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        binary = Path(scratch, source.stem)
        run(*compiler, "-w", source, "-o", binary)
        return run(binary)


@functools.cache
def original_output(text: str, standard: str) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as source:
        print(text, file=source, flush=True)
        return output_of(Path(source.name), [*CLANG, *FLAGS, standard])


def first_differences(expected: str, actual: str) -> str:
    """The differences in each part, between lines that begin with `== `, that has any."""
    report = []
    for wanted, got in zip(expected.split("== "), actual.split("== "), strict=False):
        if wanted != got:
            lines = difflib.unified_diff(wanted.splitlines(), got.splitlines(), lineterm="")
            report += [wanted.partition("\n")[0], *list(lines)[2:20]]
    return "\n".join(report[:200])


def lowered_for(build: str, source: Path, program: Program) -> tuple[Path, list[str]]:
    """The lowered file, and the compiler that it is meant for. With none, it is meant for any."""
    compiler = BUILDS[build][:1] if program.tests_compiler else []
    return source.with_suffix(f".{''.join(compiler) or 'any'}.cpp"), compiler


def lower(galpi: str, source: Path, program: Program) -> None:
    """Writes the program, what it prints as it is, and the lowered files that its builds need."""
    source.with_suffix(".hpp" if program.is_header else ".cpp").write_text(program.text)
    if program.is_header:
        source.write_text(f'#include "{source.stem}.hpp"\n')
    source.with_suffix(".expected").write_text(original_output(program.text, program.standard))
    flags = [*FLAGS, program.standard]
    for lowered, compiler in dict(lowered_for(b, source, program) for b in program.builds).items():
        run(galpi, "lower", "--strict", f"--header-filter=/{source.stem}[.]hpp$", source, "-o",
            lowered, "--", *compiler, *flags)
        compiled = run(*(compiler or CLANG), *flags, "-w", "-E", lowered)
        if found := KEYWORD.search(TEXT.sub("", compiled)):
            raise Mismatch(f"{lowered} still holds {found[0]}")


def compare(source: Path, program: Program, build: str) -> None:
    expected = source.with_suffix(".expected").read_text()
    lowered, _ = lowered_for(build, source, program)
    actual = output_of(lowered, [*BUILDS[build], *FLAGS, program.standard])
    if actual != expected:
        raise Mismatch(f"{lowered} differs on {build}:\n" + first_differences(expected, actual))
    print(f"{source.name}: {expected.count(chr(10))} lines alike on {build}", flush=True)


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


def generated(seeds: range, builds: list[str]) -> dict[str, Program]:
    programs = {}
    # GCC 12 has no `this` parameters.
    newer = [build for build in builds if build.startswith("clang")][-1:]
    for start in range(0, len(seeds), SEEDS_PER_FILE):
        part = seeds[start:start + SEEDS_PER_FILE]
        programs[f"seeds_{part[0]}"] = Program(generate.program(part), builds, tests_compiler=True)
        if newer:
            programs[f"seeds_{part[0]}_cxx23"] = Program(generate.program(part, 23), newer,
                                                         "-std=c++23")
    return programs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("galpi")
    parser.add_argument("programs", choices=["corpus", "generated"])
    parser.add_argument("first", type=int, nargs="?", default=0)
    parser.add_argument("count", type=int, nargs="?", default=20)
    parser.add_argument("--builds", nargs="+", choices=BUILDS, default=list(BUILDS))
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the files there")
    parser.add_argument("--only", choices=["lower", *BUILDS],
                        help="do only this step; a build takes what `lower` left with --keep")
    arguments = parser.parse_args()
    if arguments.only and not arguments.keep:
        parser.error("--only needs --keep")
    if arguments.only not in (None, "lower", *arguments.builds):
        parser.error(f"{arguments.only} is not among --builds")

    if arguments.programs == "corpus":
        programs = {"corpus": Program(corpus_as_one(), arguments.builds)}
        if unoptimised := [build for build in arguments.builds if build.endswith("-O0")]:
            programs["header"] = Program(corpus_as_one(), unoptimised, is_header=True)
    else:
        programs = generated(range(arguments.first, arguments.first + arguments.count),
                             arguments.builds)
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name, program in programs.items():
            source = folder / f"{name}.cpp"
            try:
                if arguments.only in (None, "lower"):
                    lower(arguments.galpi, source, program)
                for build in program.builds:
                    if arguments.only in (None, build):
                        compare(source, program, build)
            except Mismatch as mismatch:
                print(mismatch, file=sys.stderr, flush=True)
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

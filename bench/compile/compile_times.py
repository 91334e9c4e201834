#!/usr/bin/env python3
"""The workloads that time the compiler and the galpi command. See ../WORKLOADS.md."""

import argparse
import os
import subprocess
import sys
import timeit
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
SAMPLES = 2


def commands(compiler: str, galpi: str, includes: list[str]) -> dict[str, list[str]]:
    flags = ["-std=c++20", *(f"-I{folder}" for folder in includes)]
    build = [compiler, *flags, "-c", "-o", os.devnull]
    include = [*build, "-x", "c++", os.devnull, "-include"]
    operators, core = str(HERE / "operators.cpp"), str(HERE.parent / "core.cpp")
    return {
        "include_galpi": [*include, "galpi/galpi.hpp"],
        "include_asio": [*include, "boost/asio.hpp"],
        "compile_flow": [*build, "-O0", operators],
        "compile_flow_optimised": [*build, "-O2", operators],
        "tool_parse": [compiler, *flags, "-fsyntax-only", core],
        "tool_lower": [galpi, "lower", core, "--", compiler, *flags],
        "tool_check": [galpi, "check", core, "--", compiler, *flags],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="by default, all")
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--galpi", required=True, help="the galpi command")
    parser.add_argument("--includes", required=True, help="folders, separated by semicolons")
    args = parser.parse_args()

    folders = [folder for folder in args.includes.split(";") if folder]
    for name, command in commands(args.compiler, args.galpi, folders).items():
        if name in args.workloads or not args.workloads:
            run = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True)
            print(f"{name} {min(timeit.repeat(run, number=1, repeat=SAMPLES)):.2f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())

"""Prints the name of each test that running a file of `unittest` tests would run."""

import argparse
import importlib
import sys
import unittest
from collections.abc import Iterator
from pathlib import Path


def cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from cases(member)
        else:
            yield member


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    file = parser.parse_args().file
    sys.path.insert(0, str(file.parent))
    suite = unittest.defaultTestLoader.loadTestsFromModule(importlib.import_module(file.stem))
    if suite.countTestCases() == 0:
        parser.error(f"{file} has no tests")
    for case in cases(suite):
        print(case.id().partition(".")[2])


if __name__ == "__main__":
    main()

"""Real programs, lowered: galpi's examples, and one on Boost.Asio."""

import os
import re
import sys
import unittest
from pathlib import Path

import walkthrough
from differential import CLANG, CORPUS
from tool_case import GALPI, ToolCase

ROOT = CORPUS.parents[2]
RUNTIME = Path(os.environ["GALPI_RUNTIME"])
FLAGS = ["-std=c++20", f"-I{ROOT / 'include'}", f"-I{ROOT / 'examples'}"]


class Examples(ToolCase):
    def build_lowered(self, source: Path) -> None:
        self.succeed(GALPI, "lower", "--strict", "--line-directives", source, "-o", "lowered.cpp",
                     "--", *FLAGS)
        self.succeed(*CLANG, *FLAGS, "-Wall", "-Wextra", "-Werror", "lowered.cpp", "-o", "lowered",
                     RUNTIME, f"-Wl,-rpath,{RUNTIME.parent}", "-pthread")

    def assert_prints_what_it_should(self, example: str) -> None:
        self.build_lowered(ROOT / "examples" / f"{example}.cpp")
        self.succeed(sys.executable, ROOT / "tests/harness/expect_output.py",
                     ROOT / "examples" / f"{example}.expected", "./lowered")

    def test_bus_ticket(self) -> None:
        self.assert_prints_what_it_should("bus_ticket")

    def test_morning_routine(self) -> None:
        self.assert_prints_what_it_should("morning_routine")

    def test_post_item(self) -> None:
        self.assert_prints_what_it_should("post_item")

    def test_the_walkthrough_shows_the_real_output(self) -> None:
        shown, real = (re.sub(r"// line \d+", "", page) for page in
                       (walkthrough.PAGE.read_text(), walkthrough.current_page(GALPI)))
        self.assertEqual(shown, real, "run tests/tools/walkthrough.py build/release/bin/galpi")

    def test_a_program_on_asio(self) -> None:
        self.build_lowered(CORPUS / "large/asio_echo.cpp")
        self.assertEqual(self.succeed("./lowered"),
                         (CORPUS / "large/asio_echo.expected").read_text())


if __name__ == "__main__":
    unittest.main()

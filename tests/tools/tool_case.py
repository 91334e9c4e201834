"""What the tests of the galpi command share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from differential import CLANG, FLAGS

GALPI = os.environ["GALPI"]
PRELUDE = '#include "prelude.hpp"\n'
SIMPLE = PRELUDE + """
// Before.
Task f() {
  int kept = note(1);  // Beside.
  co_await /* within */ tick();
  co_return kept;
}

int main() { drive(f); }  // After.
"""

Result = subprocess.CompletedProcess[str]


class ToolCase(unittest.TestCase):
    """Works in a folder of its own."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def call(self, *command: str | Path) -> Result:
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True,
                              errors="replace", check=False, timeout=240)

    def succeed(self, *command: str | Path) -> str:
        result = self.call(*command)
        self.assertEqual(result.returncode, 0, result.stdout[-2000:] + result.stderr)
        return result.stdout

    def lower(self, source: str, *options: str) -> Result:
        return self.call(GALPI, "lower", *options, self.write("in.cpp", source).name, "--", *FLAGS)

    def run_program(self, source: str | bytes, *compiler: str) -> str:
        self.succeed(*(compiler or CLANG), *FLAGS, self.write("program.cpp", source), "-o", "run")
        return self.succeed("./run")

    def run_lowered(self, source: str, *compiler: str) -> str:
        result = self.lower(source, "--strict")
        self.assertEqual(result.returncode, 0, result.stderr)
        return self.run_program(result.stdout, *compiler)

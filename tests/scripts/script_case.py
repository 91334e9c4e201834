"""What the tests of the project's scripts share."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class ScriptCase(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" with spaces")))

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name

    def write_program(self, name: str, commands: str) -> Path:
        path = self.write(name, f"#!/bin/sh\n{commands}\n")
        path.chmod(0o755)
        return path

    def expect(self, status: int, *command: str | Path, **variables: str) -> str:
        """Runs the command, which must end with that status; gives its output, then its errors."""
        run = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | variables, check=False
        )
        self.assertEqual(run.returncode, status, run.stdout + run.stderr)
        return run.stdout + run.stderr

"""Tests what galpi-trace, named by GALPI_TRACE, does with files that are not as generated."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = '{"name": "hello", "tier": "jobs", "body": [{"op": "log", "text": "hi"}]}'
TRACE = "== hello\n0 root hi\n0 root completed\n"


class InterpreterTest(unittest.TestCase):
    def setUp(self) -> None:
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "programs.jsonl"

    def trace(self, status: int, text: str | None) -> subprocess.CompletedProcess[str]:
        if text is not None:
            self.path.write_bytes(text.encode())
        run = subprocess.run(
            [os.environ["GALPI_TRACE"], self.path], capture_output=True, text=True, check=False
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def test_line_ends_and_a_byte_order_mark_change_nothing(self) -> None:
        for text in (
            f"{PROGRAM}\n{PROGRAM}\n",
            f"{PROGRAM}\r\n\r\n{PROGRAM}",
            f"\ufeff{PROGRAM}\r\n{PROGRAM}\r\n",
            f"\ufeff\r\n{PROGRAM}\r\n{PROGRAM}\r\n",
        ):
            with self.subTest(text=text):
                self.assertEqual(self.trace(0, text).stdout, 2 * TRACE)

    def test_a_missing_file_is_named(self) -> None:
        self.assertIn(f"cannot read {self.path}: No such file", self.trace(2, None).stderr)

    def test_bad_json_is_named_with_its_line_after_the_earlier_traces(self) -> None:
        run = self.trace(2, f'{PROGRAM}\n\n{{"name": \n')
        self.assertEqual(run.stdout, TRACE)
        self.assertIn(f"{self.path}:3: ", run.stderr)
        self.assertIn("parse error", run.stderr)

    def test_an_unknown_op_is_named_with_its_line(self) -> None:
        run = self.trace(2, f"{PROGRAM}\n{PROGRAM.replace('log', 'sing')}\n")
        self.assertEqual(run.stdout, TRACE)
        self.assertIn(f'{self.path}:2: unknown op "sing"', run.stderr)


if __name__ == "__main__":
    unittest.main()

"""Shows that each check of galpi-soak, named by GALPI_SOAK, fails on a program that breaks it."""

import json
import os
import subprocess
import tempfile
import unittest
from typing import Any

HANG = {"op": "await_cancellation"}
PATIENCE = 60


def shielded(*body: dict[str, Any]) -> dict[str, Any]:
    return {"op": "with_context", "context": "non_cancellable", "body": body}


class ChecksTest(unittest.TestCase):
    def soak(self, op: dict[str, Any], patience: int = PATIENCE) -> tuple[int, str]:
        with tempfile.NamedTemporaryFile("w") as file:
            print(json.dumps({"name": "planted", "body": [op]}), file=file, flush=True)
            command = [os.environ["GALPI_SOAK"], "1", "0", str(patience), file.name]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
        return run.returncode, run.stdout + run.stderr

    def assert_finds(self, fault: str, op: dict[str, Any], patience: int = PATIENCE) -> None:
        status, output = self.soak(op, patience)
        self.assertEqual(status, 2, output)
        self.assertRegex(output, rf"planted on \d+ threads: .*{fault}")

    def test_a_sound_program_passes(self) -> None:
        status, output = self.soak({"op": "try", "body": [HANG], "finally": []})
        self.assertEqual(status, 0, output)
        self.assertIn("0 completed, 0 failed, 48 cancelled", output)

    def test_a_lazy_job_that_loses_its_name_is_started(self) -> None:
        for kind in ("launch", "async"):
            lazy = {"op": kind, "id": "j", "start": "lazy", "body": []}
            status, output = self.soak(shielded(lazy, lazy, {"op": "start", "job": "j"}))
            self.assertEqual(status, 0, output)

    def test_a_job_that_never_ends(self) -> None:
        self.assert_finds("does not end", shielded(HANG), patience=0)

    def test_a_job_that_ends_before_its_child(self) -> None:
        # The hangs keep a run that does not watch its jobs from failing a later check first. There
        # are more of them than the three jobs that a run cancels at random.
        hang = {"op": "launch", "id": "j", "start": "undispatched", "body": [shielded(HANG)]}
        scope = {"op": "coroutine_scope", "body": [{"op": "launch_outside_tree", "body": [HANG]}]}
        self.assert_finds("completed before its child", shielded(*[hang] * 4, scope))

    def test_a_job_that_is_left_behind(self) -> None:
        self.assert_finds("left jobs behind", {"op": "launch_outside_tree"})

    def test_a_cleanup_that_is_skipped(self) -> None:
        self.assert_finds("a finally block never ran", {"op": "skip_finally", "finally": []})

    def test_a_cleanup_that_is_repeated(self) -> None:
        self.assert_finds("a finally block ran twice", {"op": "repeat_finally", "finally": []})

    def test_a_leak(self) -> None:
        self.assert_finds("leaked", {"op": "leak_frame"})


if __name__ == "__main__":
    unittest.main()

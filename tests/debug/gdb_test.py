"""gdb_test.py GDB DEADLOCK SUBJECT: the gdb extension, on a core file and on a live process."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

GDB, DEADLOCK, SUBJECT = (sys.argv.pop(1) for _ in range(3))
ROOT = Path(__file__).parents[2]
STOP_AT_DUMP = ["break galpi::dump_coroutines", "run"]


def run_gdb(commands: list[str], *arguments: str) -> str:
    options = ["-batch", "-nx", "-iex", "set debuginfod enabled off"]
    options += ["-x", str(ROOT / "tools/gdb/galpi_gdb.py")]
    options += [word for command in commands for word in ("-ex", command)]
    result = subprocess.run(
        [GDB, *options, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    return result.stdout


def line_with(text: str) -> int:
    lines = (ROOT / "examples/deadlock.cpp").read_text(encoding="utf-8").split("\n")
    return next(number for number, line in enumerate(lines, 1) if text in line)


class Extension(unittest.TestCase):
    def test_the_core_file_of_a_deadlock_has_both_coroutines_lines_and_holders(self) -> None:
        core = f"{self.enterContext(tempfile.TemporaryDirectory())}/core"
        self.assertIn("Saved corefile", run_gdb([*STOP_AT_DUMP, f"gcore {core}"], DEADLOCK))
        dump = run_gdb(["galpi dump"], DEADLOCK, core)
        names = {3: "alice pays bob", 4: "bob pays alice"}
        for waiter, holder in (3, 4), (4, 3):
            self.assertRegex(
                dump,
                rf'#{waiter} coroutine "{names[waiter]}" .*:{line_with(names[waiter])}\n'
                rf' +waits for a mutex, held by #{holder} "{names[holder]}"\n'
                rf' +at .*deadlock.cpp:{line_with("account.mutex.lock()")} in .*deposit.*\n'
                rf' +at .*deadlock.cpp:{line_with("co_await deposit")} in .*transfer',
            )

    def test_a_live_process_shows_folded_stacks_labels_and_locals(self) -> None:
        commands = [*STOP_AT_DUMP, "galpi dump", "galpi locals 5", "galpi locals 99"]
        output = run_gdb(commands, "--args", SUBJECT, "json")
        self.assertRegex(output, r"#1 jobless .*\n.*a scope\n.*await_in_scope.*\n +#2 scope")
        self.assertRegex(output, r'#5 coroutine "counter".*\n +waits for AwaitCancellation')
        self.assertRegex(output, r"#7 5 x coroutine .*\n +waits for a mutex, held by #6")
        self.assertRegex(output, re.compile(r"count_to.*\n +label = [1-9].*reached\w* = 42", re.S))
        self.assertNotIn("suspend_always", output)
        self.assertIn("Usage: galpi locals NUMBER, from 1 to 7", output)

    def test_the_idle_jobs_of_a_when_all_are_left_out(self) -> None:
        output = run_gdb([*STOP_AT_DUMP, "galpi dump"], "--args", SUBJECT, "group")
        kinds = re.findall(r"#\d+ (\w+)", output)
        self.assertEqual(kinds, ["CoroutineScope", "coroutine", "scope", "coroutine"])

    def test_it_shows_why_a_job_was_cancelled(self) -> None:
        output = run_gdb([*STOP_AT_DUMP, "galpi dump"], "--args", SUBJECT, "cancelled")
        self.assertIn(r', cancelled: "no \"longer\" needed"', output)

    def test_it_says_when_there_is_nothing_to_look_at(self) -> None:
        self.assertIn("no process or core file", run_gdb(["galpi dump"], DEADLOCK))
        self.assertIn("does not use galpi", run_gdb(["galpi dump"], sys.executable))


if __name__ == "__main__":
    unittest.main()

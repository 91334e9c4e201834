"""gcore_test.py GDB SUBJECT: a core file from gdb's gcore holds the stacks of fibers."""

import re
import subprocess
import sys
import tempfile
import unittest

GDB, SUBJECT = (sys.argv.pop(1) for _ in range(2))
PARKED = 100


def run_gdb(commands: list[str], *arguments: str) -> str:
    options = ["-batch", "-nx", "-iex", "set debuginfod enabled off"]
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


class CoreFile(unittest.TestCase):
    def expect_every_stack(self, *arguments: str) -> None:
        core = f"{self.enterContext(tempfile.TemporaryDirectory())}/core"
        saving = run_gdb(["run", f"gcore {core}"], "--args", SUBJECT, *arguments)
        self.assertIn("Saved corefile", saving)
        prints = [f"print *((int**) &parked_locals)[{index}]" for index in range(PARKED)]
        output = run_gdb(["backtrace", *prints], SUBJECT, core)
        self.assertEqual(re.findall(r"stop_at_depth \(depth=(\d)\)", output), ["0", "1", "2"])
        numbers = [int(number) for number in re.findall(r"^\$\d+ = (\d+)$", output, re.M)]
        self.assertEqual(numbers, list(range(1, PARKED + 1)))

    def test_it_has_the_running_fiber_and_the_parked_ones(self) -> None:
        self.expect_every_stack()

    def test_it_has_them_on_stacks_that_a_burst_has_left(self) -> None:
        self.expect_every_stack("after-burst")


if __name__ == "__main__":
    unittest.main()

"""The benchmark's table, made from programs that only print figures."""

import sys
import unittest

from script_case import ROOT, ScriptCase


class Table(ScriptCase):
    def rows(self, status: int, *arguments: str) -> list[str]:
        script = ROOT / "bench/side_by_side.py"
        printed = self.expect(status, sys.executable, script, "--programs", self.folder, *arguments)
        return [" ".join(line.split()) for line in printed.splitlines()]

    def prints(self, name: str, **figures: float) -> None:
        cases = "".join(f"{key}) echo {key} {value} ns;;\n" for key, value in figures.items())
        self.write_program(name, f"case $1 in\n{cases}*) exit 2;;\nesac")

    def test_ratios_and_targets(self) -> None:
        self.prints("galpi-bench", call=3, spawn=90, parked=301)
        self.prints("peer-floor", call=2, spawn=10)
        self.prints("peer-kotlin", spawn=100, mutex=7)
        self.assertEqual(
            self.rows(0, "--peers=floor kotlin", "call", "spawn", "parked", "mutex", "echo")[:6],
            [
                "workload unit galpi floor kotlin ratio at most",
                "call ns 3.00 2.00 - 1.500 1.6 x floor met",
                "spawn ns 90.00 10.00 100.00 0.900 0.2 x kotlin MISSED",
                "parked ns 301.00 - - 240 MISSED",
                "mutex ns - - 7.00 - 0.5 x kotlin",
                "galpi: call 3 ns",
            ],
        )

    def test_a_second_program_and_a_target_on_another_workload(self) -> None:
        self.prints("galpi-bench")
        self.prints("galpi-bench-fiber", fiber_yield=10)
        self.prints("peer-fiber", **{"yield": 40})
        row = self.rows(0, "--peers=fiber", "fiber_yield")[1]
        self.assertEqual(row, "fiber_yield ns 10.00 - 0.250 0.5 x fiber met")

    def test_a_target_with_two_peers_holds_to_the_better(self) -> None:
        self.prints("galpi-bench", latency=6)
        self.prints("peer-kotlin", latency=12)
        self.prints("peer-go", latency=4)
        row = self.rows(0, "--peers=kotlin go", "latency")[1]
        self.assertEqual(row, "latency ns 6.00 12.00 4.00 1.500 1 x kotlin,go MISSED")
        row = self.rows(0, "--peers=kotlin", "latency")[1]
        self.assertEqual(row, "latency ns 6.00 12.00 0.500 1 x kotlin,go met")

    def test_rounds_keep_the_best_figure(self) -> None:
        self.write_program("galpi-bench", 'echo >>"$0.runs"; set -- 5 3 4 1\n'
                           'shift $(($(wc -l <"$0.runs") - 1)); echo "call $1 ns"')
        self.assertEqual(self.rows(0, "--rounds=3", "call")[1], "call ns 3.00 - 1.6 x floor")

    def test_a_failure_does_not_stop_the_others(self) -> None:
        self.write_program("galpi-bench", "exit 1")
        self.prints("peer-floor", call=2)
        row = self.rows(1, "--peers=floor", "call")[1]
        self.assertEqual(row, "call ns failed 2.00 - 1.6 x floor")

    def test_an_unknown_workload(self) -> None:
        self.assertIn("there is no workload 'skynet';", self.rows(2, "call", "skynet")[0])


if __name__ == "__main__":
    unittest.main()

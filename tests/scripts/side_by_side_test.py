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

    def test_the_best_of_a_peers_forms_counts(self) -> None:
        self.prints("galpi-bench", call=3)
        self.write_program("peer-floor", "printf 'call %s ns %s\\n' 5 slow 2 fast 4 middling")
        row = self.rows(0, "--peers=floor", "call")[1]
        self.assertEqual(row, "call ns 3.00 2.00 1.500 1.6 x floor met")

    def test_an_outside_peer_takes_its_turn_in_each_round(self) -> None:
        outside = self.folder / "outside"
        outside.mkdir()
        self.assertIn("there is no program", self.rows(2, f"--outside={outside}", "fib_1t")[0])
        self.prints("galpi-bench", fib_1t=3)
        self.prints("outside/peer-other", fib_1t=2)
        self.assertEqual(
            self.rows(0, f"--outside={outside}", "--rounds=2", "fib_1t"),
            ["workload unit galpi other ratio at most", "fib_1t ns 3.00 2.00",
             *["galpi: fib_1t 3 ns", "other: fib_1t 2 ns"] * 2],
        )

    def test_the_record_fills_the_tables_of_a_page(self) -> None:
        self.prints("galpi-bench", call=3, spawn=1234.5)
        self.write_program("peer-floor", "echo call 12.345 ns fast; echo call 20 ns slow")
        self.prints("peer-kotlin", spawn=2469)
        record = f"--record={self.folder / 'record'}"
        self.rows(0, "--peers=floor kotlin", record, "call", "spawn")
        head = "Text\n\n| Workload | Note | galpi | Floor | Ratio |\n|---|---|---:|---:|---:|\n"
        page = self.write("page.md", head + "| `call` | kept | 1 | | |\n| `spawn` | | | 1 | 1 |\n")
        command = sys.executable, ROOT / "bench/tables.py", record, f"--page={page}", "--write"
        self.expect(0, *command)
        rows = "| `call` | kept | 3.00 | 12.3 | 0.24 |\n| `spawn` | | 1234 | | 0.50 |\n"
        self.assertEqual(page.read_text(), head + rows)

        # Old figures must not stay among new ones.
        self.write("page.md", head + "| `mutex` | | 1 | 1 | 1 |\n")
        self.assertIn("no figure for mutex", self.expect(1, *command))
        self.write("page.md", head.replace("Floor", "Go") + rows)
        self.assertIn("no figures for the column go", self.expect(1, *command))

    def test_a_failure_does_not_stop_the_others(self) -> None:
        self.write_program("galpi-bench", "exit 1")
        self.prints("peer-floor", call=2)
        row = self.rows(1, "--peers=floor", "call")[1]
        self.assertEqual(row, "call ns failed 2.00 - 1.6 x floor")

    def test_an_unknown_workload(self) -> None:
        self.assertIn("there is no workload 'skynet';", self.rows(2, "call", "skynet")[0])


if __name__ == "__main__":
    unittest.main()

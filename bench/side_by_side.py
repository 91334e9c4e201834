#!/usr/bin/env python3
"""Runs galpi and its peers in turn, workload by workload, and prints one table of the figures.

`./dev bench` builds the programs and then calls this.
"""

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
NO_SUCH_WORKLOAD = 2  # The exit status of a program that does not have the workload.
MEMORY_UNITS = ("bytes", "MB")  # These do not vary from one round to the next.


@dataclass(frozen=True)
class Target:
    peers: tuple[str, ...]  # The best counts. Without any, the limit is on the figure itself.
    peer_workload: str
    limit: float


def read_targets() -> dict[str, Target]:
    targets = {}
    for line in (HERE / "targets.txt").read_text(encoding="utf-8-sig").splitlines():
        if words := line.partition("#")[0].split():
            workload, reference, limit = words
            names, _, other = reference.partition(":")
            peers = () if names == "-" else tuple(names.split(","))
            targets[workload] = Target(peers, other or workload, float(limit))
    return targets


def documented_workloads() -> list[str]:
    """The names in backquotes in the first column of the tables of WORKLOADS.md."""
    page = (HERE / "WORKLOADS.md").read_text(encoding="utf-8")
    return re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|([^|]*)\|", page, re.MULTILINE)))


class Reading(NamedTuple):
    """One line that a program printed. A record has a line of these words for each."""

    contestant: str
    workload: str
    value: float
    unit: str
    form: str = ""


@dataclass
class Figures:
    """What the programs printed, by contestant (galpi or a peer) and workload."""

    values: dict[tuple[str, str], float] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    failures: set[tuple[str, str]] = field(default_factory=set)
    readings: list[Reading] = field(default_factory=list)
    settled: set[tuple[Path, str]] = field(default_factory=set)  # Not worth another round.

    def add(self, reading: Reading) -> None:
        key = reading.contestant, reading.workload
        self.values[key] = min(self.values.get(key, reading.value), reading.value)
        self.units[reading.workload] = reading.unit
        self.readings.append(reading)

    def measure(self, contestant: str, program: Path, workload: str) -> None:
        if (program, workload) in self.settled:
            return
        run = subprocess.run([program, workload], capture_output=True, text=True, check=False)
        lines = re.findall(rf"^({workload} (-?[\d.]+) (\S+) ?(\S*))$", run.stdout, re.MULTILINE)
        if run.returncode in (0, NO_SUCH_WORKLOAD) and not lines:
            self.settled.add((program, workload))
            return
        sys.stderr.write(run.stderr)
        if run.returncode != 0:
            print(f"{program.name} {workload}: ended with status {run.returncode}", file=sys.stderr)
            self.failures.add((contestant, workload))
            self.units.setdefault(workload, "")
            return
        for line, value, unit, form in lines:
            print(f"{contestant}: {line}", file=sys.stderr)
            self.add(Reading(contestant, workload, float(value), unit, form))
            if unit in MEMORY_UNITS:
                self.settled.add((program, workload))

    def save(self, record: Path) -> None:
        lines = (" ".join(map(str, reading)).rstrip() + "\n" for reading in self.readings)
        record.write_text("".join(lines), encoding="utf-8")

    @classmethod
    def load(cls, record: Path) -> "Figures":
        figures = cls()
        for line in record.read_text(encoding="utf-8").splitlines():
            contestant, workload, value, *unit_and_form = line.split()
            figures.add(Reading(contestant, workload, float(value), *unit_and_form))
        return figures

    def ratio(self, workload: str, target: Target) -> float | None:
        """What the target limits, if all that it takes has been measured."""
        ours = self.values.get(("galpi", workload))
        found = [self.values.get((peer, target.peer_workload)) for peer in target.peers]
        theirs = min(filter(None, found), default=None) if target.peers else 1.0
        return None if ours is None or not theirs else ours / theirs

    def cell(self, contestant: str, workload: str) -> str:
        if (contestant, workload) in self.failures:
            return "failed"
        value = self.values.get((contestant, workload))
        return "-" if value is None else f"{value:.2f}"

    def judge(self, workload: str, target: Target | None) -> list[str]:
        """The cells ratio, target and verdict."""
        if target is None:
            return ["", "", ""]
        limit = f"{target.limit:g}" + (f" x {','.join(target.peers)}" if target.peers else "")
        ratio = self.ratio(workload, target)
        if ratio is None:
            return ["-", limit, ""]
        verdict = "met" if ratio <= target.limit else "MISSED"
        return [f"{ratio:.3f}" if target.peers else "", limit, verdict]


def print_table(figures: Figures, contestants: list[str], targets: dict[str, Target]) -> None:
    rows = [["workload", "unit", *contestants, "ratio", "at most", ""]]
    for workload, unit in figures.units.items():
        cells = [figures.cell(contestant, workload) for contestant in contestants]
        rows.append([workload, unit, *cells, *figures.judge(workload, targets.get(workload))])
    widths = [max(map(len, column)) for column in zip(*rows)]
    alignments = "<<" + ">" * (len(contestants) + 1) + "<<"
    for row in rows:
        padded = (f"{cell:{side}{width}}" for cell, side, width in zip(row, alignments, widths))
        print("  ".join(padded).rstrip())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="by default, all")
    parser.add_argument("--peers", default="", help="names, separated by spaces")
    parser.add_argument("--programs", type=Path, default=HERE.parent / "build/release/bin")
    parser.add_argument("--outside", type=Path, metavar="FOLDER",
                        help="also run each program peer-NAME in this folder")
    parser.add_argument("--record", type=Path, metavar="FILE", help="write every reading there")
    parser.add_argument("--rounds", type=int, default=1, help="keep each program's best of these")
    parser.add_argument("--list", action="store_true", help="only print the workloads' names")
    args = parser.parse_args()

    if args.rounds < 1:
        parser.exit(2, f"the number of rounds must be at least 1, not {args.rounds}\n")
    targets = read_targets()
    known = list(dict.fromkeys([*documented_workloads(), *targets]))
    for name in args.workloads:
        if name not in known:
            parser.exit(2, f"there is no workload '{name}'; there are: {' '.join(known)}\n")
    workloads = list(dict.fromkeys(args.workloads)) or known
    outside = sorted(args.outside.glob("peer-*")) if args.outside else []
    if args.outside and not outside:
        parser.exit(2, f"there is no program peer-NAME in {args.outside}\n")
    if args.list:
        print(*workloads, sep="\n")
        return 0

    peers = {peer: args.programs / f"peer-{peer}" for peer in args.peers.split()}
    peers |= {path.name.removeprefix("peer-"): path for path in outside}
    programs = [("galpi", args.programs / "galpi-bench")]
    programs += [("galpi", path) for path in sorted(args.programs.glob("galpi-bench-*"))]
    programs += peers.items()
    for _, program in programs:
        if not program.is_file():
            parser.exit(2, f"{program} does not exist; ./dev bench builds it\n")

    figures = Figures()
    for workload in workloads * args.rounds:
        for contestant, program in programs:
            figures.measure(contestant, program.absolute(), workload)
        target = targets.get(workload)
        if target and target.peer_workload not in workloads:
            for peer in (peer for peer in target.peers if peer in peers):
                figures.measure(peer, peers[peer].absolute(), target.peer_workload)
        if args.record:
            figures.save(args.record)

    print_table(figures, ["galpi", *peers], targets)
    return 1 if figures.failures else 0


if __name__ == "__main__":
    sys.exit(main())

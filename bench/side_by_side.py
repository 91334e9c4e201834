#!/usr/bin/env python3
"""Runs galpi and its peers in turn, workload by workload, and prints one table of the figures.

`./dev bench` builds the programs and then calls this.
"""

import argparse
import math
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
NO_SUCH_WORKLOAD = 2  # The exit status of a program that does not have the workload.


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


@dataclass
class Figures:
    """What the programs printed, by contestant (galpi or a peer) and workload."""

    values: dict[tuple[str, str], float] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    failures: set[tuple[str, str]] = field(default_factory=set)

    def measure(self, contestant: str, program: Path, workload: str) -> None:
        run = subprocess.run([program, workload], capture_output=True, text=True, check=False)
        line = re.search(rf"^{workload} (-?[\d.]+) (\S+)$", run.stdout, re.MULTILINE)
        if run.returncode == NO_SUCH_WORKLOAD and not line:
            return
        sys.stderr.write(run.stderr)
        if run.returncode != 0:
            print(f"{program.name} {workload}: ended with status {run.returncode}", file=sys.stderr)
            self.failures.add((contestant, workload))
            self.units.setdefault(workload, "")
        elif line:
            print(f"{contestant}: {line[0]}", file=sys.stderr)
            earlier = self.values.get((contestant, workload), math.inf)
            self.values[contestant, workload] = min(earlier, float(line[1]))
            self.units[workload] = line[2]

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
        ours = self.values.get(("galpi", workload))
        found = [self.values.get((peer, target.peer_workload)) for peer in target.peers]
        theirs = min(filter(None, found), default=None) if target.peers else 1.0
        if ours is None or not theirs:
            return ["-", limit, ""]
        ratio = ours / theirs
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
    if args.list:
        print(*workloads, sep="\n")
        return 0

    peers = args.peers.split()
    programs = [("galpi", args.programs / "galpi-bench")]
    programs += [("galpi", path) for path in sorted(args.programs.glob("galpi-bench-*"))]
    programs += [(peer, args.programs / f"peer-{peer}") for peer in peers]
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
                reference = args.programs / f"peer-{peer}"
                figures.measure(peer, reference.absolute(), target.peer_workload)

    print_table(figures, ["galpi", *peers], targets)
    return 1 if figures.failures else 0


if __name__ == "__main__":
    sys.exit(main())

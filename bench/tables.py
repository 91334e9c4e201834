#!/usr/bin/env python3
"""Prints the tables of docs/performance.md with the figures of the last `./dev bench`.

A table whose first heading is Workload gets new figures in each column that is named after a
contestant, or Figure for galpi's, or Ratio for what the workload's target limits.
"""

import argparse
import sys
from pathlib import Path

from side_by_side import HERE, Figures, read_targets

CONTESTANTS = {"figure": "galpi", "boost.fiber": "fiber"}  # Others are named as their columns.


def rounded(value: float | None) -> str:
    """Three significant digits, or all before the point."""
    if value is None:
        return ""
    return f"{value:.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().strip("|").split("|")]


def fill(table: str, figures: Figures) -> str:
    heading, rule, *rows = table.splitlines()
    columns = [CONTESTANTS.get(name, name) for name in cells_of(heading.lower())]
    contestants = {contestant for contestant, _ in figures.values}
    targets = read_targets()
    lines = [heading, rule]
    for cells in map(cells_of, rows):
        workload = cells[0].strip("`")
        if ("galpi", workload) not in figures.values:
            sys.exit(f"the run has no figure for {workload}")
        for place, column in enumerate(columns):
            if column == "ratio":
                cells[place] = rounded(figures.ratio(workload, targets[workload]))
            elif column in contestants:
                cells[place] = rounded(figures.values.get((column, workload)))
            elif cells_of(rule)[place].endswith(":"):
                sys.exit(f"the run has no figures for the column {column}")
        lines.append("|" + "".join(f" {cell} |" if cell else " |" for cell in cells))
    return "\n".join(lines) + table[len(table.rstrip()):]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", type=Path, default=HERE.parent / "build/release/figures.txt")
    parser.add_argument("--page", type=Path, default=HERE.parent / "docs/performance.md")
    parser.add_argument("--write", action="store_true", help="put the tables into the page")
    args = parser.parse_args()

    if not args.record.is_file():
        parser.exit(2, f"{args.record} does not exist; ./dev bench writes it\n")
    figures = Figures.load(args.record)
    parts = args.page.read_text(encoding="utf-8").split("\n\n")
    tables = {part: fill(part, figures) for part in parts if part.startswith("| Workload |")}
    if args.write:
        page = "\n\n".join(tables.get(part, part) for part in parts)
        args.page.write_text(page, encoding="utf-8")
    else:
        print(*tables.values(), sep="\n\n")


if __name__ == "__main__":
    main()

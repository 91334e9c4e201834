#!/usr/bin/env python3
"""Draws docs/performance.svg from the first table of docs/performance.md."""

import math
from pathlib import Path
from xml.sax.saxutils import escape

DOCS = Path(__file__).resolve().parents[1] / "docs"
PEERS = {"Kotlin": "#7f52ff", "Go": "#00889c"}
ROW = 30
LEFT = 110
SAME_SPEED = 330
PER_DOUBLING = 62


def read_table(page: str) -> list[dict[str, str]]:
    table = next(part for part in page.split("\n\n") if part.startswith("|"))
    names, _, *rows = ([cell.strip(" `*") for cell in line.strip("|").split("|")]
                       for line in table.splitlines())
    return [dict(zip(names, row)) for row in rows]


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return (f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">'
            f"{escape(words)}</text>")


def bar(top: float, ratio: float, colour: str) -> str:
    length = math.log2(ratio) * PER_DOUBLING
    label = text(SAME_SPEED + max(length, 0) + 5, top + 10, f"{ratio:.2f}" if ratio < 1
                 else f"{ratio:.1f}", colour=colour)
    return (f'<rect x="{SAME_SPEED + min(length, 0):.0f}" y="{top:.0f}" width="{abs(length):.0f}" '
            f'height="11" fill="{colour}"/>{label}')


def draw(rows: list[dict[str, str]]) -> str:
    rows = [row for row in rows if all(row[peer] for peer in PEERS)]
    height = 56 + ROW * len(rows)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="720" height="{height}" '
             'font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="#fff"/>',
             text(SAME_SPEED, 18, "The peer's figure over galpi's, on a log scale", "middle"),
             text(SAME_SPEED - 6, 38, "galpi is behind", "end"),
             text(SAME_SPEED + 6, 38, "galpi is ahead")]
    for place, (peer, colour) in enumerate(PEERS.items()):
        parts.append(text(590 + 60 * place, 38, f"■ {peer}", colour=colour))
    for index, row in enumerate(rows):
        top = 48 + ROW * index
        parts.append(text(LEFT, top + 16, row["Workload"], "end"))
        for place, (peer, colour) in enumerate(PEERS.items()):
            parts.append(bar(top + 12 * place, float(row[peer]) / float(row["galpi"]), colour))
    parts.append(f'<path d="M{SAME_SPEED} 26V{height}" stroke="#222"/></svg>')
    return "\n".join(parts) + "\n"


if __name__ == "__main__":
    figures = read_table((DOCS / "performance.md").read_text(encoding="utf-8"))
    (DOCS / "performance.svg").write_text(draw(figures), encoding="utf-8")

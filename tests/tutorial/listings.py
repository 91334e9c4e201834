"""Reads the tutorial. As a program, writes the files that the reader is told to make."""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/tutorial.md"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?://|#) (\w+\.\w+)(?:, continued)?\n")


@dataclass(frozen=True)
class Transcript:
    command: str
    output: str


def blocks(*languages: str) -> list[str]:
    found = BLOCK.findall(PAGE.read_text(encoding="utf-8-sig"))
    return [body for language, body in found if language in languages]


def files() -> dict[str, str]:
    texts: dict[str, str] = {}
    for listing in blocks("cpp", "cmake", "kotlin"):
        name = FILE_NAME.match(listing)
        if not name:
            raise SystemExit(f"{PAGE}: this listing's first line names no file:\n{listing}")
        texts[name[1]] = texts.get(name[1], "") + listing
    return texts


def transcripts() -> list[Transcript]:
    return [Transcript(*block.removeprefix("$ ").split("\n", 1)) for block in blocks("console")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    texts = files()
    for old in folder.glob("*.*"):
        if old.name not in texts:
            old.unlink()
    for name, text in texts.items():
        path = folder / name
        # An unchanged file is left alone, so that it is not compiled again.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()

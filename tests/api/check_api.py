#!/usr/bin/env python3
"""Fails if a line of public.txt no longer holds or is missing, or if the reference is stale."""

import argparse
import sys
from pathlib import Path

from areas import AREA_BY_RULE, rules_for
from declarations import ABILITIES, USES, Declaration, read_api, with_members
from reference import reference_pages

HERE = Path(__file__).resolve().parent
PROMISED = HERE / "public.txt"
DOCS = HERE.parents[1] / "docs"


def promises(api: list[Declaration]) -> list[str]:
    """Each declaration, and each fact about the type of a sample call."""
    lines = set()
    for declaration in with_members(api):
        lines.add(declaration.on_one_line())
        for sample in declaration.samples:
            lines |= {f"sample: {fact}" for fact in sample.in_words(USES | ABILITIES)}
    return sorted(lines)


def changes(promised: list[str], present: list[str]) -> list[str]:
    gone = [f"removed or changed, which breaks users' programs: {line}"
            for line in promised if line not in present]
    new = [f"new, so run scripts/update-api to promise it for ever: {line}"
           for line in present if line not in promised]
    return gone + new


def unseen_types(api: list[Declaration]) -> list[str]:
    found = []
    for declaration in with_members(api):
        if declaration.has_deduced_result and not declaration.samples:
            found.append("its return type is deduced, so add a call to tests/api/samples.hpp: "
                         + declaration.on_one_line())
        found += [f"tests/api/facts.hpp finds no public type or use in the sample: {sample.call}"
                  for sample in declaration.samples if not sample.in_words(USES)]
    return found


def unused_rules(api: list[Declaration]) -> list[str]:
    used = {rule for declaration in with_members(api) for rule in rules_for(declaration)}
    return [f"tests/api/areas.py names {rule}, which is not in the API"
            for rule in AREA_BY_RULE if rule not in used]


def orphans(docs: Path, pages: dict[str, str]) -> list[Path]:
    return [path for path in sorted(docs.glob("reference/*"))
            if path.relative_to(docs).as_posix() not in pages]


def stale_pages(docs: Path, pages: dict[str, str]) -> list[str]:
    stale = [docs / name for name, text in pages.items()
             if not (docs / name).exists() or (docs / name).read_text(encoding="utf-8") != text]
    return [f"docs/{path.relative_to(docs)} is out of date; run scripts/update-api"
            for path in stale + orphans(docs, pages)]


def write_pages(docs: Path, pages: dict[str, str]) -> None:
    (docs / "reference").mkdir(exist_ok=True)
    for path in orphans(docs, pages):
        path.unlink()
    for name, text in pages.items():
        (docs / name).write_text(text, encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list_api")
    parser.add_argument("--include-dirs", required=True, help="separated by colons")
    parser.add_argument("--update", action="store_true",
                        help="add new declarations to the list, and write the reference")
    args = parser.parse_args()

    api = read_api(args.list_api, args.include_dirs.split(":"))
    present = promises(api)
    promised = PROMISED.read_text(encoding="utf-8").splitlines()
    # No program can have used what was deleted, so that may go.
    promised = [line for line in promised if line in present or not line.endswith("= delete")]
    pages = reference_pages(api)
    if args.update:
        promised = sorted({*promised, *present})
        PROMISED.write_text("\n".join(promised) + "\n", encoding="utf-8")
        write_pages(DOCS, pages)

    found = (changes(promised, present) + unseen_types(api) + unused_rules(api)
             + stale_pages(DOCS, pages))
    for complaint in found:
        print(complaint, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

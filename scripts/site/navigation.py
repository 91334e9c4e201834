"""The site's navigation, read from the tables of pages in README.md and docs/reference.md."""

import re
from pathlib import Path

from github_markdown import linked_files

Navigation = list["str | dict[str, Navigation]"]


def from_tables(markdown: str, folder: Path, root: Path) -> Navigation:
    """A heading opens a group, which holds the pages linked from the tables' first columns."""
    whole: Navigation = []
    group = whole
    for line in markdown.splitlines():
        if heading := re.fullmatch("##+ (.*)", line):
            group = []
            whole.append({heading[1]: group})
        elif line.startswith("|"):
            for page in linked_files(line.split("|")[1], folder):
                group.append(page.relative_to(root).as_posix())
                if page.with_suffix("").is_dir():  # It is the entry to the pages in that folder.
                    group += from_tables(page.read_text(encoding="utf-8"), page.parent, root)
    return [entry for entry in whole if pages_in([entry])]


def from_readme(root: Path) -> Navigation:
    readme = (root / "README.md").read_text(encoding="utf-8")
    section = readme.partition("\n## Documentation\n")[2].partition("\n## ")[0]
    return from_tables(section, root, root)


def pages_in(navigation: Navigation) -> list[str]:
    pages = []
    for entry in navigation:
        pages += [entry] if isinstance(entry, str) else pages_in(*entry.values())
    return pages

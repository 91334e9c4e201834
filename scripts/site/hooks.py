"""MkDocs' hooks for the manual. The site has the repository's layout, so the same links work."""

import json
import logging
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import github_markdown
import navigation
import source_pages

ROOT = Path(__file__).resolve().parents[2]
PICTURES = {".png", ".svg"}

log = logging.getLogger("mkdocs.hooks")


def manual_pages() -> list[Path]:
    return [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def links_in(path: Path) -> list[Path]:
    if path.is_dir():
        return source_pages.contents(path)
    if path.suffix != ".md":
        return []
    return github_markdown.linked_files(path.read_text(encoding="utf-8"), path.parent)


def with_all_that_they_link(pages: list[Path]) -> list[Path]:
    found = list(pages)
    for path in found:
        found += [link for link in dict.fromkeys(links_in(path))
                  if link not in found and ROOT in link.parents]
    return found


def name_in_site(path: Path) -> str:
    """A source file or a folder is shown by a page, whose name is its own with `.md` added."""
    is_copied = path.suffix == ".md" or path.suffix in PICTURES
    return path.relative_to(ROOT).as_posix() + ("" if is_copied else ".md")


def on_startup(command: str, dirty: bool) -> None:
    if command == "build":  # The option --quiet would hide the warnings too, even from --strict.
        logging.getLogger("mkdocs").setLevel(logging.WARNING)


def on_config(config: MkDocsConfig) -> None:
    groups = navigation.from_readme(ROOT)
    config["nav"] = [{"Home": "README.md"}, *groups]
    for page in map(name_in_site, manual_pages()):
        if page not in ["README.md", *navigation.pages_in(groups)]:
            log.warning("%s is in no group: link it from the first column of a table under "
                        "\"Documentation\" in README.md", page)


def on_files(files: Files, config: MkDocsConfig) -> Files:
    of_theme = [file for file in files if ROOT / "docs" not in Path(file.abs_src_path).parents]
    ours = [File(name_in_site(path), str(ROOT), config["site_dir"], use_directory_urls=False)
            for path in with_all_that_they_link(manual_pages())]
    return Files(of_theme + ours)


def on_page_read_source(page: Page, config: MkDocsConfig) -> str | None:
    path = Path(page.file.abs_src_path)
    return None if path.exists() else source_pages.markdown_for(path.with_suffix(""), ROOT)


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    folder = Path(page.file.abs_src_path).parent

    def link_to_page(link: re.Match[str]) -> str:
        target = (folder / link["path"]).resolve()
        if not target.exists() or ROOT not in target.parents:
            return link[0]
        return "](" + "../" * page.file.src_uri.count("/") + name_in_site(target)

    config["mdx_configs"]["toc"]["slugify"] = github_markdown.Anchors()
    return github_markdown.for_python_markdown(markdown, link_to_page)


def on_post_build(config: MkDocsConfig) -> None:
    """Keeps source files out of the search, where they would bury the manual."""
    path = Path(config["site_dir"], "search", "search_index.json")
    index = json.loads(path.read_text(encoding="utf-8"))
    searched = {Path(name_in_site(page)).with_suffix(".html").as_posix() for page in manual_pages()}
    index["docs"] = [entry for entry in index["docs"]
                     if entry["location"].partition("#")[0] in {"index.html", *searched}]
    for entry in index["docs"]:
        # A page of the reference may have the same title as one of the guide.
        if re.fullmatch("docs/reference/[^#]*", entry["location"]):
            entry["title"] = f"Reference: {entry['title']}"
    path.write_text(json.dumps(index), encoding="utf-8")

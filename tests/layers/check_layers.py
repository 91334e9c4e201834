"""Checks the layering of include/galpi/ and src/.

A layer includes only itself and those before it in LAYERS. Those in PUBLIC_API_ONLY are built as a
user would build them: they neither include the internals of core and job nor name what those
declare. Only platform asks about the system, the ABI or the compiler.
"""

import argparse
import posixpath
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cpp_names import declared_in_detail, uses_of_detail, words

UMBRELLA = "galpi"
LAYERS = ["support", "platform", "core", "job", "time", "dispatch", "runtime"]
LAYERS += ["select", "sync", "channel", "flow", "service"]
LAYERS += ["debug", UMBRELLA, "test", "fiber", "asio", "jni"]
PUBLIC_API_ONLY = {"time", "dispatch", "select", "sync", "channel", "flow", "service"}
PUBLIC_API_ONLY |= {"asio", "jni"}
# A header directly in include/galpi/ belongs to the layer of its own name, unless listed here.
LAYER_OF_HEADER = {"coro": "fiber"}

INTERNAL = re.compile(r"include/galpi/(core|job)/detail/|src/(core|job)/.*\.hpp$")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')

# galpi's own options may be asked about anywhere, and so may the language of a C header.
CONDITION = re.compile(r"\s*#\s*(el)?if(?!n?def (GALPI_\w+_(FIBERS|H)|__cplusplus)$)")
EXTENSION = re.compile(r"\b(asm|__attribute__|__builtin_\w+|(gnu|abi)::\w+|typeid|dynamic_cast)\b")


@dataclass(frozen=True)
class Source:
    path: str  # From the project's root.
    text: str

    @property
    def layer(self) -> str:
        name = re.split(r"[/.]", self.path.removeprefix("include/"))[1]
        return LAYER_OF_HEADER.get(name, name)

    @property
    def is_internal(self) -> bool:
        return INTERNAL.match(self.path) is not None


def read_sources(root: Path) -> dict[str, Source]:
    paths = sorted([*root.glob("include/galpi/**/*"), *root.glob("src/**/*")])
    sources = [
        Source(path.relative_to(root).as_posix(), path.read_text(encoding="utf-8-sig"))
        for path in paths
        if path.suffix in {".hpp", ".cpp", ".h", ".c"}
    ]
    return {source.path: source for source in sources}


def includes(source: Source, sources: dict[str, Source]) -> Iterator[tuple[int, Source]]:
    for number, line in enumerate(source.text.split("\n"), 1):
        if match := INCLUDE.match(line):
            folders = [posixpath.dirname(source.path), "include", "src"]
            paths = [posixpath.normpath(f"{folder}/{match[1]}") for folder in folders]
            if found := next((path for path in paths if path in sources), None):
                yield number, sources[found]


def include_violations(source: Source, sources: dict[str, Source]) -> Iterator[str]:
    allowed = LAYERS[: LAYERS.index(source.layer) + 1]
    for line, header in includes(source, sources):
        if header.layer not in allowed:
            yield f"{source.path}:{line}: includes {header.path}, of a later layer"
        elif header.is_internal and source.layer in PUBLIC_API_ONLY:
            yield f"{source.path}:{line}: includes {header.path}, which is internal"


def platform_violations(source: Source) -> Iterator[str]:
    for number, line in enumerate(source.text.split("\n"), 1):
        code = line.partition("//")[0].rstrip()
        if source.layer != "platform" and (CONDITION.match(code) or EXTENSION.search(code)):
            yield f"{source.path}:{number}: depends on the platform"


def name_violations(sources: list[Source]) -> Iterator[str]:
    internal: set[str] = set()
    for source in sources:
        if source.is_internal:
            internal |= declared_in_detail(source.text)
    for source in sources:
        if source.layer == "support":
            internal -= declared_in_detail(source.text)

    for layer in sorted(PUBLIC_API_ONLY):
        files = [source for source in sources if source.layer == layer]
        own = {word.text for file in files for word in words(file.text) if word.is_declared_here()}
        for file in files:
            for word in uses_of_detail(file.text, own):
                if word.text in internal:
                    yield f"{file.path}:{word.line}: names detail::{word.text}, which is internal"


def violations(root: Path) -> Iterator[str]:
    sources = read_sources(root)
    if not sources:
        yield f"{root} has no sources in include/galpi/ or src/"
    for source in sources.values():
        if source.layer in LAYERS:
            yield from include_violations(source, sources)
            yield from platform_violations(source)
        else:
            yield f"{source.path}: belongs to none of the layers"
    yield from name_violations(list(sources.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    found = list(violations(parser.parse_args().root))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

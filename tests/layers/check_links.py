"""check_links.py NM OBJECT...: the layering of galpi::galpi's object files, one for each source.

A layer takes symbols only from itself and those before it, but for the one that gives the runtime.
No object has code that runs before main().
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from check_layers import LAYERS

RUNTIME = "galpi::detail::runtime()"
SYMBOL = re.compile(r"[0-9a-f ]+ (\w) (.*)")


@dataclass(frozen=True)
class ObjectFile:
    path: str
    symbols: str  # As nm lists them.

    @property
    def rank(self) -> int:
        return LAYERS.index(re.split(r"[/.]", self.path.rpartition("/src/")[2])[0])

    def names(self, kinds: str) -> set[str]:
        return {match[2] for match in SYMBOL.finditer(self.symbols) if match[1] in kinds}


def link_violations(objects: list[ObjectFile]) -> Iterator[str]:
    homes = {name: file for file in objects for name in file.names("TDBR")}
    if RUNTIME not in homes:
        yield f"no object defines {RUNTIME}"
    for file in objects:
        for name in sorted(file.names("U") - {RUNTIME}):
            if name in homes and homes[name].rank > file.rank:
                yield f"{file.path}: takes {name} from {homes[name].path}, of a later layer"
        if any(name.startswith("_GLOBAL__sub_I_") for name in file.names("t")):
            yield f"{file.path}: has code that runs before main()"


def main() -> int:
    nm, *paths = sys.argv[1:]
    objects = [
        ObjectFile(path, subprocess.check_output([nm, "--demangle", path], text=True))
        for path in paths
    ]
    found = list(link_violations(objects))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

"""Pages that show the source files and folders which the manual links to."""

import subprocess
from pathlib import Path

LANGUAGES = {".h": "c", ".hpp": "cpp", ".kt": "kotlin", ".pml": "c", ".txt": "text", "": "text"}


def contents(folder: Path) -> list[Path]:
    """What git does not ignore there."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=folder, encoding="utf-8").split("\0")[:-1]
    return sorted({folder / Path(name).parts[0] for name in names if (folder / name).exists()})


def markdown_for(path: Path, root: Path) -> str:
    title = f"# {path.relative_to(root).as_posix()}\n\n"
    if path.is_dir():
        return title + "".join(f"- [`{each.name}`]({path.name}/{each.name})\n"
                               for each in contents(path))
    language = LANGUAGES.get(path.suffix, path.suffix[1:])
    fence = "`" * 8
    return f"{title}{fence}{language}\n{path.read_text(encoding='utf-8').rstrip()}\n{fence}\n"

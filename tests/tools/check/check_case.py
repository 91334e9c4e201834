"""What the tests of `galpi check` share. The environment variable GALPI names the command."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
ROOT = CASES.parents[3]
FINDING = re.compile(r"^.*:(\d+):\d+: warning: .* \[([a-z0-9-]+)\]$", re.MULTILINE)

SLEEPER = """\
#include <coroutine>
extern "C" unsigned sleep(unsigned);
struct Task {
  struct promise_type {
    Task get_return_object();
    std::suspend_always initial_suspend();
    std::suspend_always final_suspend() noexcept;
    void return_void();
    void unhandled_exception();
  };
};
Task 낮잠(const int& 초) {
  // galpi-check: ignore(blocking-call)
  sleep(초);
  sleep(초);
  co_return;
}
Task 내일(int 초) { return 낮잠(초); }
"""
SLEEPER_FINDINGS = [(15, "blocking-call"), (18, "dangling")]


def run(*command: str | Path, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", check=False)


def check(*arguments: str | Path, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    return run(os.environ["GALPI"], "check", *arguments, cwd=cwd)


def findings(output: str) -> list[tuple[int, str]]:
    return [(int(line), rule) for line, rule in FINDING.findall(output)]


def marks(path: Path) -> list[tuple[int, str]]:
    """The findings that the `finds:` comments of a file ask for."""
    return [
        (number, rule)
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        for rule in line.partition("// finds:")[2].split()
    ]


class FolderCase(unittest.TestCase):
    """Works in a folder of its own, which holds SLEEPER as `source`."""

    maxDiff = None

    def setUp(self) -> None:
        temporary = self.enterContext(tempfile.TemporaryDirectory(prefix="galpi check "))
        self.folder = Path(temporary).resolve()
        self.source = self.write("낮 잠.cpp", SLEEPER)

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


def as_windows_saves(text: str) -> bytes:
    return text.replace("\n", "\r\n").encode("utf-8-sig")

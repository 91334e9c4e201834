"""`scripts/docs check` fails on each kind of fault, in a small manual of its own."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

README = """# Home

## Documentation

### Start here

| Page | About |
| --- | --- |
| [Guide](docs/guide.md), [Changelog](CHANGELOG.md) | [a part](docs/guide.md#taskt--co_await-1) |
"""
GUIDE = r"""# Guide

## `Task<T>` & co_await

[A file](../examples/hello/run), in [a folder](../examples/hello/).

## `Task<T>` & co_await

| Code |
| --- |
| `flow \| take(1)` |

- outer
  - inner
"""


class Check(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" with spaces")))
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        for name in ("mkdocs.yml", ".gitignore"):
            shutil.copy(ROOT / name, self.root)
        subprocess.run(["git", "init", "--quiet", self.root], check=True)
        self.write("README.md", README)
        self.write("CHANGELOG.md", "# Changelog\n")
        self.write("docs/guide.md", GUIDE)
        self.write("examples/hello/run", "echo hello\n")

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")

    def check(self, passes):
        run = subprocess.run([self.root / "scripts/docs", "check"], capture_output=True, text=True)
        self.assertEqual(run.returncode == 0, passes, run.stdout + run.stderr)
        return run.stdout + run.stderr

    def test_what_works_on_github_works_in_the_site(self):
        self.check(passes=True)
        guide = (self.root / "build/site/docs/guide.html").read_text(encoding="utf-8")
        self.assertIn('href="../examples/hello/run.html"', guide)
        self.assertIn("<code>flow | take(1)</code>", guide)
        self.assertRegex(guide, r"<li>outer\s*<ul>\s*<li>inner")

    def test_a_link_to_no_file(self):
        self.write("examples/README.md", "[gone](gone.cpp)\n")
        self.assertIn("gone.cpp", self.check(passes=False))

    def test_a_link_to_no_heading(self):
        self.write("CHANGELOG.md", "# Changelog\n\n[gone](docs/guide.md#gone)\n")
        self.assertIn("guide.md#gone", self.check(passes=False))

    def test_a_page_in_no_group(self):
        self.write("docs/new.md", "# New\n")
        self.assertIn("docs/new.md is in no group", self.check(passes=False))


if __name__ == "__main__":
    unittest.main()

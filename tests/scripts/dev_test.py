"""./dev refuses what it does not know, by name, and installs only what is missing."""

import os
import unittest

from script_case import ROOT, ScriptCase

DEV = ROOT / "dev"


class Refusals(ScriptCase):
    def test_unknown_names(self) -> None:
        self.assertIn("no command 'tset'", self.expect(2, DEV, "tset"))
        self.assertIn("no example '../dev'", self.expect(2, DEV, "run", "../dev"))
        self.assertIn("no step 'msan'", self.expect(2, DEV, "check", "format", "msan"))
        self.assertIn("no peer 'rust'", self.expect(2, DEV, "bench", PEERS="go rust"))
        self.assertIn("docs [serve [PORT]]", self.expect(2, DEV, "docs", "serve", "any"))


class Installing(ScriptCase):
    def install(self, status: int, absent: str, apt_status: int = 0) -> str:
        """Installs the group build on a pretended system that lacks one package."""
        self.write_program("dpkg-query", f'[ "$3" != "{absent}" ] && echo installed')
        self.write_program("apt-get", f'echo "apt-get $*" >&2; exit {apt_status}')
        self.write_program("sudo", 'exec "$@"')
        path = f"{self.folder}:{os.environ['PATH']}"
        return self.expect(status, ROOT / "scripts/install", "build", PATH=path)

    def test_nothing_missing(self) -> None:
        self.assertEqual(self.install(0, absent=""), "")

    def test_one_missing(self) -> None:
        printed = self.install(0, absent="cmake")
        self.assertIn("installing Debian packages: cmake\n", printed)
        self.assertRegex(printed, r"update\n.* install .*-recommends cmake\n")

    def test_a_failed_install_fails(self) -> None:
        self.install(100, absent="cmake", apt_status=100)


if __name__ == "__main__":
    unittest.main()

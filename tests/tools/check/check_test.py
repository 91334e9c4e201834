"""The rules of `galpi check`, and its plain command line."""

import json
import os
import unittest
from functools import partialmethod
from pathlib import Path

from check_case import CASES, ROOT, SLEEPER, SLEEPER_FINDINGS, FolderCase, check, findings, marks


class Rules(unittest.TestCase):
    maxDiff = None

    def assert_finds_what_is_marked(self, name: str) -> None:
        result = check(CASES / name, "--", f"-I{ROOT / 'include'}")
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(findings(result.stderr), marks(CASES / name))

    def test_lifetimes(self) -> None:
        self.assert_finds_what_is_marked("lifetimes.cpp")

    def test_locks_blocking_calls_and_handlers(self) -> None:
        self.assert_finds_what_is_marked("threads.cpp")

    def test_ordinary_mistakes_with_galpi(self) -> None:
        self.assert_finds_what_is_marked("mistakes.cpp")

    def test_coroutines_of_other_libraries(self) -> None:
        self.assert_finds_what_is_marked("other_libraries.cpp")

    def test_references_into_containers(self) -> None:
        self.assert_finds_what_is_marked("containers.cpp")

    def test_asio(self) -> None:
        self.assert_finds_what_is_marked("asio.cpp")

    def test_what_gcc_miscompiles(self) -> None:
        self.assert_finds_what_is_marked("gcc.cpp")


class Examples(unittest.TestCase):
    """The command is silent on each source of the examples that the build compiles."""

    build = Path(os.environ["GALPI_BUILD"])
    commands = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    sources = {Path(command["file"]).resolve() for command in commands}.intersection(
        (ROOT / "examples").rglob("*.cpp"))

    def test_they_are_found(self) -> None:
        self.assertIn(ROOT / "examples" / "bus_ticket.cpp", self.sources)

    def assert_is_silent(self, source: Path) -> None:
        result = check(source, "-p", self.build)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""))


for example in Examples.sources:
    words = example.relative_to(ROOT / "examples").with_suffix("").parts
    setattr(Examples, "_".join(["test", *words]), partialmethod(Examples.assert_is_silent, example))


class CommandLine(FolderCase):
    def test_gives_the_place_the_fault_and_the_remedy(self) -> None:
        result = check(self.source, "--", "-Werror")
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"{self.source}:15:3: warning: 'sleep' blocks the thread", result.stderr)
        self.assertIn(f"{self.source}:15:3: note: await a timer instead", result.stderr)
        self.assertIn("refers to the parameter '초'", result.stderr)
        self.assertEqual(findings(result.stderr), SLEEPER_FINDINGS)

    def test_crlf_and_a_byte_order_mark_change_nothing(self) -> None:
        plain = check(self.source, "--")
        self.source.write_text(SLEEPER, encoding="utf-8-sig", newline="\r\n")
        saved = check(self.source, "--")
        self.assertEqual((saved.returncode, saved.stderr), (1, plain.stderr))

    def test_rules_can_be_disabled(self) -> None:
        result = check("--disable=dangling", self.source, "--")
        self.assertEqual(findings(result.stderr), SLEEPER_FINDINGS[:1])
        result = check("--disable=dangling,blocking-call", self.source, "--")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_an_unknown_rule_is_named(self) -> None:
        result = check("--disable=dangle", self.source, "--")
        self.assertEqual(result.returncode, 2)
        self.assertIn("'dangle'", result.stderr)

    def test_a_file_that_does_not_compile_gets_clangs_errors_alone(self) -> None:
        self.source.write_text(SLEEPER + "int n = missing;\n", encoding="utf-8")
        result = check(self.source, "--")
        self.assertEqual((result.returncode, findings(result.stderr)), (2, []))
        self.assertIn("use of undeclared identifier 'missing'", result.stderr)

    def test_a_missing_file_is_named_and_the_others_are_checked(self) -> None:
        result = check(self.folder / "absent.cpp", self.source, "--")
        self.assertEqual((result.returncode, findings(result.stderr)), (2, SLEEPER_FINDINGS))
        self.assertIn("absent.cpp", result.stderr)

    def test_a_join_in_another_scope_is_said_to_be_too_little(self) -> None:
        self.source.write_text(
            "#include <galpi/galpi.hpp>\n"
            "galpi::Task<> f(galpi::Scope& s, int n) {\n"
            "  co_await s.launch([&] { n = 1; }).join(); }\n",
            encoding="utf-8")
        result = check(self.source, "--", f"-I{ROOT / 'include'}")
        self.assertIn("the join is not enough: a timeout or a cancellation", result.stderr)

    def test_a_filter_may_begin_with_any_folder(self) -> None:
        for name in ("my proj (v2)", "c++", "a[1"):
            folder = self.write(f"{name}/lib/nap.hpp", SLEEPER).parents[1]
            source = self.write(f"{name}/app.cpp", '#include "lib/nap.hpp"\n')
            for pattern in (f"^{folder}/", f"^{folder}/(lib|src)/.*hpp$"):
                result = check(f"--header-filter={pattern}", source, "--")
                self.assertEqual(findings(result.stderr), SLEEPER_FINDINGS, pattern)

    def test_a_filter_that_selects_nothing_is_named_once(self) -> None:
        self.write("only (v2)/names.hpp", "int declared();\n")
        sources = [self.write("a.cpp", '#include "only (v2)/names.hpp"\n'), self.write("b.cpp", "")]
        result = check("--header-filter=^only (v2)/", *sources, "--")
        self.assertEqual((result.returncode, result.stderr.count("selected no header")), (0, 1))
        result = check("--header-filter=only (v2)/", *sources, "--")
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_a_missing_database_is_named(self) -> None:
        result = check(self.source, "-p", self.folder)
        self.assertEqual(result.returncode, 2)
        self.assertIn(f"compile_commands.json in '{self.folder}'", result.stderr)


if __name__ == "__main__":
    unittest.main()

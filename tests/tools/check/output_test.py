"""What `galpi check` writes: fixes, SARIF and baselines."""

import json
import re
import shutil
import unittest
from urllib.parse import quote

from check_case import (CASES, ROOT, SLEEPER, SLEEPER_FINDINGS, FolderCase, as_windows_saves, check,
                        findings, marks)

FLAGS = [f"-I{ROOT / 'include'}", f"-I{CASES}"]
FIXABLE = (CASES / "fixable.cpp").read_text(encoding="utf-8")
FIXED = re.sub(r"(?m)^( *).*(  // becomes: (.*))$", r"\1\3\2", FIXABLE)
FORGETFUL = '#include "library.hpp"\nFire 깜빡() { /* 𝄞 */ Pause{}; co_await Pause{}; }\n'
REMINDED = FORGETFUL.replace("*/ ", "*/ co_await ")


class Fixes(FolderCase):
    def test_the_fixed_code_compiles_and_is_clean(self) -> None:
        self.source.write_bytes(as_windows_saves(FIXABLE))
        self.source.chmod(0o750)
        result = check("--fix", self.source, "--", *FLAGS)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(self.source.read_bytes(), as_windows_saves(FIXED))
        self.assertEqual(self.source.stat().st_mode & 0o777, 0o750)
        again = check(self.source, "--", *FLAGS)
        self.assertEqual((again.returncode, again.stderr), (0, ""))

    def test_what_takes_thought_is_left_alone(self) -> None:
        original = CASES / "unfixable.cpp"
        shutil.copy(original, self.source)
        result = check("--fix", self.source, "--", *FLAGS)
        self.assertEqual((result.returncode, findings(result.stderr)), (1, marks(original)))
        self.assertIn(f"fixed 0 of {len(marks(original))} findings", result.stderr)
        self.assertEqual(self.source.read_bytes(), original.read_bytes())

    def test_a_fix_is_only_shown_unless_it_is_asked_for(self) -> None:
        self.source.write_text(FORGETFUL, encoding="utf-8")
        result = check(self.source, "--", *FLAGS)
        self.assertRegex(result.stderr, r"\| +co_await \n")
        self.assertEqual(self.source.read_text(encoding="utf-8"), FORGETFUL)

    def test_a_header_of_two_sources_is_fixed_once_through_its_link(self) -> None:
        header = self.write("real/shared.hpp", FORGETFUL)
        (self.folder / "shared.hpp").symlink_to(header)
        sources = [self.write(name, '#include "shared.hpp"\n') for name in ("a.cpp", "b.cpp")]
        result = check("--fix", "--header-filter=shared", *sources, "--", *FLAGS)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(header.read_text(encoding="utf-8"), REMINDED)
        self.assertTrue((self.folder / "shared.hpp").is_symlink())


class Sarif(FolderCase):
    def run_of(self, status: int, *arguments):
        result = check("--format=sarif", *arguments, "--", *FLAGS, cwd=self.folder)
        self.assertEqual((result.returncode, findings(result.stderr)), (status, []), result.stderr)
        log = json.loads(result.stdout)
        self.assertEqual((log["version"], len(log["runs"])), ("2.1.0", 1))
        return log["runs"][0]

    def test_it_has_rules_places_and_remedies(self) -> None:
        log = self.run_of(1, self.source)
        self.assertEqual(log["originalUriBaseIds"]["SRCROOT"]["uri"], self.folder.as_uri() + "/")
        self.assertEqual(log["invocations"], [{"executionSuccessful": True}])
        rules = log["tool"]["driver"]["rules"]
        self.assertEqual([(each["ruleId"], rules[each["ruleIndex"]]["id"])
                          for each in log["results"]],
                         [(rule, rule) for _, rule in SLEEPER_FINDINGS])
        dangling = log["results"][1]
        self.assertEqual(dangling["locations"], [{"physicalLocation": {
            "artifactLocation": {"uri": quote("낮 잠.cpp"), "uriBaseId": "SRCROOT"},
            "region": {"startLine": 18, "startColumn": 28}}}])
        self.assertRegex(dangling["message"]["text"], "the parameter '초'.*Remedy: pass or capture")
        self.assertEqual(dangling["relatedLocations"][0]["message"]["text"], "it is declared here")

    def test_its_fix_is_in_code_points_whatever_the_line_ends(self) -> None:
        one_line = FORGETFUL.splitlines()[1] + "\n"
        self.source.write_bytes(as_windows_saves(one_line))
        result = check("--format=sarif", self.source, "--", *FLAGS, "-include", "library.hpp")
        [finding] = json.loads(result.stdout)["runs"][0]["results"]
        [change] = finding["fixes"][0]["artifactChanges"]
        self.assertEqual(change["artifactLocation"], {"uri": self.source.as_uri()})
        column = one_line.index("Pause") + 1
        self.assertEqual(change["replacements"], [{
            "deletedRegion": {"startLine": 1, "startColumn": column,
                              "endLine": 1, "endColumn": column},
            "insertedContent": {"text": "co_await "}}])

    def test_a_clean_run_has_no_results(self) -> None:
        self.assertEqual(self.run_of(0, self.write("empty.cpp", ""))["results"], [])

    def test_a_failed_run_says_so_and_keeps_what_it_found(self) -> None:
        log = self.run_of(2, "absent.cpp", self.source)
        self.assertEqual(log["invocations"], [{"executionSuccessful": False}])
        self.assertEqual(len(log["results"]), 2)


class Baseline(FolderCase):
    def setUp(self) -> None:
        super().setUp()
        self.source = self.write("one/src/낮 잠.cpp", SLEEPER)
        self.baseline = self.folder / "one" / "known 1.json"
        self.record(self.source)

    def record(self, *sources) -> None:
        result = check(f"--write-baseline={self.baseline}", *sources, "--")
        self.assertEqual((result.returncode, findings(result.stderr)), (0, []), result.stderr)

    def new_findings(self) -> list[tuple[int, str]]:
        result = check(f"--baseline={self.baseline}", self.source, "--")
        found = findings(result.stderr)
        self.assertEqual(result.returncode, 1 if found else 0, result.stderr)
        return found

    def entries(self) -> list[dict[str, str]]:
        return json.loads(self.baseline.read_text(encoding="utf-8"))

    def test_it_survives_moved_lines_another_folder_and_another_editor(self) -> None:
        (self.folder / "one").rename(self.folder / "two")
        self.source = self.write("two/src/낮 잠.cpp",
                                 as_windows_saves("\n\n" + SLEEPER.replace("  ", "\t")))
        self.baseline = self.folder / "two" / self.baseline.name
        self.baseline.write_bytes(as_windows_saves(self.baseline.read_text(encoding="utf-8")))
        self.assertEqual(self.new_findings(), [])

    def test_a_second_copy_is_new(self) -> None:
        twice = SLEEPER.replace("  co_return;", "  sleep(초);\n  co_return;")
        self.source.write_text(twice, encoding="utf-8")
        self.assertEqual(self.new_findings(), [(16, "blocking-call")])
        elsewhere = SLEEPER.replace("Task 낮잠",
                                    "Task 밤(int 초) {\n  sleep(초);\n  co_return;\n}\nTask 낮잠")
        self.source.write_text(elsewhere, encoding="utf-8")
        self.assertEqual(self.new_findings(), [(13, "blocking-call")])

    def test_source_text_stays_text(self) -> None:
        code = r'sleep(sizeof "\"}], \\ <b>");'
        self.source.write_bytes(SLEEPER.replace("sleep(초);\n  co", code + " // @\n  co")
                                .encode().replace(b"@", b"\xe9"))
        self.record(self.source)
        self.assertIn({"file": "src/낮 잠.cpp", "function": "낮잠", "rule": "blocking-call",
                       "code": code + " // \ufffd"}, self.entries())
        self.assertEqual(self.new_findings(), [])

    def test_writing_replaces_only_what_was_checked_or_is_gone(self) -> None:
        other = self.write("one/other.cpp", SLEEPER)
        self.record(other)
        self.assertEqual(len(self.entries()), 4)
        other.write_text("", encoding="utf-8")
        self.record(other)
        self.assertEqual({entry["file"] for entry in self.entries()}, {"src/낮 잠.cpp"})
        self.source.unlink()
        self.record(other)
        self.assertEqual(self.entries(), [])

    def test_a_failed_run_leaves_it_as_it_was(self) -> None:
        before = self.baseline.read_bytes()
        self.source.write_text("broken", encoding="utf-8")
        result = check(f"--write-baseline={self.baseline}", self.source, "--")
        self.assertEqual((result.returncode, self.baseline.read_bytes()), (2, before))
        self.assertIn("not every file could be checked", result.stderr)

    def test_another_file_is_neither_read_as_one_nor_overwritten(self) -> None:
        for content, cause in (("{}", "expected array"), ('[{"file": "a"}]', "function"),
                               ("[\n<<<<<<< HEAD", "[2:")):
            self.baseline.write_text(content, encoding="utf-8")
            for option in ("--baseline", "--write-baseline"):
                result = check(f"{option}={self.baseline}", self.source, "--")
                self.assertEqual(result.returncode, 2)
                self.assertIn(f"'{self.baseline}' is not a baseline", result.stderr)
                self.assertIn(cause, result.stderr)
                self.assertEqual(self.baseline.read_text(encoding="utf-8"), content)

    def test_a_missing_file_or_folder_is_named(self) -> None:
        for option in ("--baseline", "--write-baseline"):
            result = check(f"{option}={self.folder}/absent/known.json", self.source, "--")
            self.assertEqual(result.returncode, 2)
            self.assertRegex(result.stderr, "absent/known.json.*No such file")

    def test_writing_it_excludes_the_options_that_report(self) -> None:
        result = check(f"--write-baseline={self.baseline}", "--fix", self.source, "--")
        self.assertEqual(result.returncode, 2)
        self.assertIn("--write-baseline goes with none of", result.stderr)


if __name__ == "__main__":
    unittest.main()

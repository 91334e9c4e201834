"""The scripts that judge other tests can themselves fail."""

import os
import sys
import unittest

from script_case import ROOT, ScriptCase

HARNESS = ROOT / "tests/harness"


class ExpectOutput(ScriptCase):
    def judge(self, status: int, name: str, expected: str, commands: str) -> str:
        script = HARNESS / "expect_output.py"
        file = self.write(name, expected)
        return self.expect(status, sys.executable, script, file, "sh", "-c", commands)

    def test_exact(self) -> None:
        self.judge(0, "a.expected", "one\r\ntwo\r\n", "echo one; echo two")
        self.assertIn("-t.o\n+two", self.judge(1, "a.expected", "t.o\n", "echo two"))

    def test_right_output_and_a_failure(self) -> None:
        self.assertIn("status 3", self.judge(1, "a.expected", "one\n", "echo one; exit 3"))

    def test_patterns_match_whole_lines_and_all_lines(self) -> None:
        self.judge(0, "a.pattern", "\\d+ ms\n", "echo 12 ms")
        for commands in ["echo 12 ms late", "echo 12 ms; echo 13 ms", "true"]:
            self.judge(1, "a.pattern", "\\d+ ms\n", commands)


class ExpectCompileError(ScriptCase):
    def judge(self, status: int, source: str) -> str:
        script = HARNESS / "expect_compile_error.py"
        compiler = os.environ.get("CXX", "c++")
        return self.expect(status, sys.executable, script, self.write("a.cpp", source), compiler)

    def test_the_right_error(self) -> None:
        self.judge(0, 'static_assert(false, "use a scope");  // error: use a scope\n')

    def test_another_error_on_the_line_of_the_comment(self) -> None:
        self.assertIn("no message says", self.judge(1, "int i = j;  // error: use a scope\n"))

    def test_no_error(self) -> None:
        self.assertIn("should not", self.judge(1, "// error: use a scope\n"))

    def test_no_expectation(self) -> None:
        self.assertIn("has no", self.judge(2, "int i = j;\n"))


class ExtractPrograms(ScriptCase):
    def test_programs_and_their_output(self) -> None:
        lines = ["```cpp", "int fragment;", "```"]
        lines += ["```cpp", "int main() {}", "```", "It prints:", "```text", "# one", "```"]
        lines += ["- Item", "  ```cpp", "  int main() { }", "  ```", "## Next", "```text", "```"]
        page = self.write("guide.md", "\r\n".join(lines))
        names = self.expect(0, sys.executable, HARNESS / "extract_programs.py", self.folder, page)
        self.assertEqual(names, "guide_1\nguide_2\n")
        self.assertEqual(
            {path.name: path.read_text() for path in self.folder.glob("guide_*")},
            {
                "guide_1.cpp": f'#line 5 "{page}"\nint main() {{}}\n',
                "guide_1.expected": "# one\n",
                "guide_2.cpp": f'#line 13 "{page}"\nint main() {{ }}\n',
            },
        )


class ListCases(ScriptCase):
    def listed(self, status: int, code: str) -> str:
        file = self.write("some_test.py", f"import unittest\n{code}")
        return self.expect(status, sys.executable, "-B", HARNESS / "list_cases.py", file)

    def test_inherited_cases_too(self) -> None:
        code = "class A(unittest.TestCase):\n  def test_one(self): pass\nclass B(A): pass\n"
        self.assertEqual(self.listed(0, code), "A.test_one\nB.test_one\n")

    def test_a_file_with_none_or_with_an_error(self) -> None:
        self.assertIn("has no tests", self.listed(2, ""))
        self.assertIn("absent", self.listed(1, "import absent"))


if __name__ == "__main__":
    unittest.main()

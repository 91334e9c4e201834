"""`galpi lower` as a command: its inputs, its output and its refusals."""

import json
import unittest

from differential import CLANG, FLAGS
from tool_case import GALPI, PRELUDE, SIMPLE, ToolCase

REFUSED = {
    "give it a name first":
        "struct P { P(Obj, Obj); };\nTask f() { P p(Obj(1), co_await object(2)); co_return 0; }",
    "never instantiates": "template <class T>\nTask f(T) { co_return 0; }",
    "statement expression": "Task f() {\nObj a = ({ co_await tick(); Obj(1); }); co_return 0; }",
    "its own operator new":
        "struct N { int n; static void* operator new(std::size_t); };\n"
        "Task f() { new N{co_await number(1)}; co_return 0; }",
    "holds #define": "\nTask f() {\n#define ONE 1\nco_return ONE; }",
    "holds #line": "\nTask f() {\n#line 3\nco_return 1; }",
    "sets packing": '\nTask f() { _Pragma("pack(1)") struct P { char a; int b; }; co_return 1; }',
    "would apply to its frame": "#pragma pack(push, 1)\nTask f() { co_return 1; }",
    "uses __COUNTER__": "\nTask f() {\n#if __COUNTER__\nco_await tick();\n#endif\nco_return 1; }",
    "anonymous union": "Task f() {\nunion { int a; char b; }; co_await tick(); co_return a; }",
    "using-directive": "namespace n { int note(char); }\n"
                       "Task f() { note('a'); using namespace n; co_return co_await number(1); }",
}


class BadInput(ToolCase):
    def test_a_file_that_does_not_compile_gives_errors_and_no_output(self) -> None:
        result = self.lower(PRELUDE + "Task f() { co_return missing; }\n", "-o", "out.cpp")
        self.assertEqual(result.returncode, 2)
        self.assertIn("in.cpp:2:22: error: use of undeclared identifier 'missing'", result.stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["in.cpp"])

    def test_what_is_missing_is_named(self) -> None:
        self.write("in.cpp", "")
        for arguments, named in (
            (["absent.cpp", "--"], "cannot read 'absent.cpp'"),
            (["in.cpp", "-p", "nowhere"], "compile_commands.json in 'nowhere'"),
            (["in.cpp"], "no compile_commands.json for 'in.cpp'"),
            (["--"], "no input file"),
            ([".", "--"], "'.' is a directory"),
        ):
            for subcommand in ("lower", "explain"):
                result = self.call(GALPI, subcommand, *arguments)
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn(named, result.stderr)

    def test_the_output_may_not_replace_the_input(self) -> None:
        result = self.lower(SIMPLE, "-o", "./in.cpp")
        self.assertIn("would be overwritten", result.stderr)
        self.assertEqual((self.folder / "in.cpp").read_text(), SIMPLE)

    def test_an_output_that_cannot_be_written_is_named(self) -> None:
        result = self.lower(SIMPLE, "-o", "nowhere/out.cpp")
        self.assertEqual(result.returncode, 2)
        self.assertIn("nowhere/out.cpp", result.stderr)


class Output(ToolCase):
    def test_comments_and_the_rest_of_the_file_are_kept(self) -> None:
        text = self.lower(SIMPLE).stdout
        self.assertTrue(text.startswith(PRELUDE))
        self.assertTrue(text.endswith("}\n\nint main() { drive(f); }  // After.\n"))
        for piece in ("// Before.\nTask f() {", "kept = note(1);  // Beside.", "/* within */",
                      "label_1:  // line 6"):
            self.assertIn(piece, text)

    def test_a_file_without_coroutines_is_unchanged(self) -> None:
        for source in ("", "// Nothing.", "int   main(){}\n"):
            self.assertEqual(self.lower(source).stdout, source)

    def test_the_way_a_file_is_saved_changes_nothing(self) -> None:
        source = SIMPLE.replace("kept", "갈피").replace("f()", "é()").replace("(f)", "(é)")
        plain = self.lower(source).stdout.encode()
        mark = b"\xef\xbb\xbf"
        path = self.write("my 폴더/a b.cpp", mark + source.replace("\n", "\r\n").encode())
        self.succeed(GALPI, "lower", "--strict", path, "-o", "out put.cpp", "--", *FLAGS)
        lowered = (self.folder / "out put.cpp").read_bytes()
        self.assertEqual(lowered, mark + plain.replace(b"\n", b"\r\n"))
        self.assertEqual(self.run_program(lowered), self.run_program(SIMPLE))

    def test_a_compilation_database_for_gcc_gives_the_flags(self) -> None:
        for name in ("a.cpp", "b.cpp"):
            self.write(name, SIMPLE.replace("note(1)", "ONE"))
        self.write("build/compile_commands.json", json.dumps([
            {"directory": str(self.folder), "file": name,
             "arguments": ["g++", *FLAGS, "-DONE=1", "-fconserve-stack", "-Werror", "-c", name]}
            for name in ("a.cpp", "b.cpp")]))
        self.succeed(GALPI, "lower", "a.cpp", "b.cpp", "-p", "build", "-o", "build")
        for name in ("a.cpp", "b.cpp"):
            self.assertIn("kept = ONE;", (self.folder / "build" / name).read_text())

    def test_line_directives_keep_places(self) -> None:
        source = PRELUDE + """
            Pause<int> here(int line = __builtin_LINE()) { return line; }
            Task f() {
              note(__LINE__);
              for (int i = 0; i < 1; ++i) {
                add(note(__LINE__),
                    co_await here());
                if (i == 0) {
                  note(__LINE__);
                }
              }
              co_return __LINE__;
            }
            int main() { drive(f); say(__FILE__); note(__LINE__); }
        """
        lowered = self.lower(source, "--line-directives").stdout
        self.assertEqual(self.run_program(lowered),
                         self.run_program(source).replace(str(self.folder / "program"), "in"))

    def test_it_adds_no_warnings(self) -> None:
        strict = ["-Wall", "-Wextra", "-Wshadow", "-Wpedantic", "-Wconversion", "-Wsign-conversion",
                  "-Wold-style-cast", "-Wcast-qual", "-Werror"]
        self.write("call.hpp", PRELUDE + """
            template <class Function>
            Task call(Function function) { co_return function(); }
            struct Pool { int take(Obj, std::size_t, int n) const { return n; } };
        """)
        source = """#include "call.hpp"
            Task f() {
              const Pool pool;
              co_return pool.take(Obj(1), 2, co_await call([] { return 3; }));
            }
            int main() { drive(f); }
        """
        for options in ([], ["--line-directives"]):
            lowered = self.lower(source, "--strict", *options).stdout
            for compiler in (CLANG, ["g++-12"]):
                self.assertIn("return 3", self.run_program(lowered, *compiler, *strict))


class Refusals(ToolCase):
    def test_a_coroutine_is_left_as_it_was_with_the_place_and_the_reason(self) -> None:
        for reason, coroutine in REFUSED.items():
            with self.subTest(reason):
                result = self.lower(PRELUDE + coroutine)
                self.assertEqual((result.returncode, result.stdout), (0, PRELUDE + coroutine))
                self.assertRegex(result.stderr,
                                 f"in.cpp:3:[0-9]+: warning: cannot lower 'f': .*{reason}")

    def test_the_others_are_still_lowered(self) -> None:
        source = PRELUDE + """
            Task inner() { co_return co_await number(1); }
            Task refused() { co_return ({ co_await inner(); Obj(2); }).get(); }
            Task outer() { co_return co_await refused(); }
            int main() { drive(outer); }
        """
        lowered = self.lower(source).stdout
        self.assertEqual(lowered.count("co_return"), 1)
        self.assertEqual(self.run_program(lowered), self.run_program(source))

    def test_a_parameter_that_dies_sooner_gets_a_remark(self) -> None:
        result = self.lower(PRELUDE + "struct A : std::suspend_never { A(Obj); };\n"
                            "Task f() { co_await A(Obj(1)); co_return 0; }", "--strict")
        self.assertEqual(result.returncode, 0)
        self.assertIn("in.cpp:3:23: remark: this by-value parameter", result.stderr)

    def test_strict_makes_it_an_error(self) -> None:
        result = self.lower(PRELUDE + REFUSED["holds #define"], "--strict", "-o", "out.cpp")
        self.assertEqual(result.returncode, 1)
        self.assertIn("error: cannot lower 'f'", result.stderr)
        self.assertFalse((self.folder / "out.cpp").exists())


if __name__ == "__main__":
    unittest.main()

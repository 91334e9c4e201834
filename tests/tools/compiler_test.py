"""The command parses a source as the build's own compiler does."""

import json
import unittest

from build_case import CLANG, GCC, BuildCase, printing
from tool_case import GALPI, Result

STANDARD = "-std=c++20"
# Each #if sets a digit, outside the coroutine, so only the parse decides what the machine holds.
CONDITIONS = ("defined __clang__", "__GNUC__ >= 12", "__has_builtin(__builtin_assume)",
              "__has_attribute(noipa)", "defined __has_feature", "__cpp_static_call_operator",
              "__cpp_lib_is_layout_compatible", "THIRD_PARTY_SAW_CLANG")
DIGITS = "".join(f"#include <{name}>\n" for name in ("cmath", "stdlib.h", "third.h", "version"))
DIGITS += "".join(
    f"#if {condition}\n#define D{index} 2\n#else\n#define D{index} 1\n#endif\n"
    for index, condition in enumerate(CONDITIONS))
THIRD_PARTY = "#include <stdio.h>\n#ifdef __clang__\n#define THIRD_PARTY_SAW_CLANG 1\n#endif\n"
BRANCHES = """#include "job.hpp"
struct Skip : std::suspend_always {
#ifdef __clang__
  %s
#else
  bool await_suspend(std::coroutine_handle<>) { return false; }
#endif
};
Job f() {
#ifdef __clang__
  printf("clang");
#else
  printf("gcc");
#endif
  co_await Skip{};
  printf(" ended");
}
int main() { f(); }
"""


class CompilerCase(BuildCase):
    def with_database(self, subcommand: str, *command: str) -> Result:
        self.write("compile_commands.json", json.dumps(
            [{"directory": str(self.folder), "file": "app.cpp",
              "arguments": [*command, "-c", "app.cpp"]}]))
        return self.call(GALPI, subcommand, "app.cpp", "-p", ".")

    def assert_lowers(self, result: Result, number: int) -> None:
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertRegex(result.stdout, rf"static_cast *< *int *> *\( *{number} *\)")


class Identity(CompilerCase):
    def test_the_project_and_third_parties_see_the_compilers_macros(self) -> None:
        self.write("third/third.h", THIRD_PARTY)
        number = " + ".join(f"D{index} * {10 ** index}" for index in range(len(CONDITIONS)))
        self.write("app.cpp", printing(number, DIGITS))
        for compiler, digits in ((GCC, "12112121"), (CLANG, "21221212")):
            compiled = self.compile(compiler, STANDARD, "-isystem", "third")
            self.assertEqual(self.output_of(compiled), digits)
            self.assertNotIn("SHOW(D0", self.lowered())

    def test_an_awaiter_and_a_body_that_differ_by_compiler(self) -> None:
        for for_clang in ("void await_suspend(std::coroutine_handle<> h) { h.resume(); }",
                          "auto await_suspend(std::coroutine_handle<> h) { return h; }"):
            self.write("app.cpp", BRANCHES % for_clang)
            self.assertEqual(self.output_of(self.compile(GCC, STANDARD)), "gcc ended")

    def test_large_libraries_parse_for_gcc(self) -> None:
        self.write("app.cpp", printing("GCC", """
            #include <boost/asio/io_context.hpp>
            #include <gtest/gtest.h>
            #include <omp.h>
            #if defined(BOOST_GCC) && !defined(BOOST_CLANG) && INT_MAX > 0 && PATH_MAX > 0
            #define GCC 1
            #endif"""))
        self.assert_lowers(self.with_database("lower", GCC, STANDARD), 1)

    def test_what_only_gcc_can_parse_stays_native(self) -> None:
        self.write("app.cpp", printing("N", """
            #ifdef __clang__
            #define N 1
            #else
            #define N 2
            __float80 only_for_gcc;
            #endif"""))
        compiled = self.compile(GCC, STANDARD, options=())
        self.assertRegex(compiled.stderr, "warning: cannot lower 'app.cpp': .*'__float80'")
        self.assertEqual(self.output_of(compiled), "2")
        self.assertEqual(self.compile(GCC, STANDARD).returncode, 1)
        self.assertEqual(self.with_database("check", GCC, STANDARD).returncode, 0)

    def test_the_compiler_may_follow_the_two_dashes(self) -> None:
        self.write("app.cpp", printing("__GNUC__"))
        for launcher in ((), ("env", "A=b", "ccache"), ("absent-launcher",)):
            self.assert_lowers(self.call(GALPI, "lower", "app.cpp", "--", *launcher, GCC, STANDARD),
                               12)


class Toolchains(CompilerCase):
    def test_the_compiler_gives_its_library_and_its_standard(self) -> None:
        self.write("own library/extra.h", "#define EXTRA 5\n")
        self.write("bin/cxx", f'#!/bin/sh\nexec {GCC} -std=c++23 -isystem "own library" "$@"\n'
                   ).chmod(0o755)
        self.write("app.cpp", printing("EXTRA", "#include <extra.h>\nauto size = 1uz;\n"
                                                "void f() { (void)auto(size); }"))
        self.assert_lowers(self.with_database("lower", "bin/cxx"), 5)

    def test_the_target_is_the_compilers(self) -> None:
        self.write("app.cpp", "static_assert(sizeof(void*) == 4 && __i386__);\n")
        self.assertEqual(self.with_database("check", GCC, "-m32").returncode, 0)
        self.assertEqual(self.with_database("check", GCC).returncode, 2)
        self.write("app.cpp", "static_assert(__aarch64__ && char(-1) > 0);\n")
        self.assertEqual(self.with_database("check", "/absent/aarch64-linux-gnu-g++").returncode, 0)

    def test_nothing_is_lowered_for_a_compiler_that_is_not_there(self) -> None:
        source = printing("1")
        self.write("app.cpp", source)
        result = self.with_database("lower", "/absent/g++", STANDARD)
        self.assertEqual((result.returncode, result.stdout), (0, source))
        self.assertIn("its compiler '/absent/g++' is not installed", result.stderr)
        result = self.call(GALPI, "lower", "app.cpp", "--", "/absent/g++", STANDARD)
        self.assertEqual((result.returncode, result.stderr),
                         (2, "galpi: error: cannot find '/absent/g++'\n"))

    def test_flags_that_only_gcc_takes_are_dropped(self) -> None:
        self.write("app.cpp", printing("__SANITIZE_ADDRESS__"))
        self.assert_lowers(self.with_database(
            "lower", GCC, STANDARD, "-flto=8", "-fsanitize=address,bounds-strict",
            "-mtune=intel", "-gstabs", "-dumpbase", "app", "--param", "max-unroll-times=2"), 1)

    def test_gccs_coroutines_in_cxx17_are_checked_and_stay_native(self) -> None:
        self.write("app.cpp", printing("1"))
        self.assertEqual(self.with_database("check", GCC, "-fcoroutines").returncode, 0)
        compiled = self.compile(GCC, "-fcoroutines", options=())
        self.assertIn("its standard is older than C++20", compiled.stderr)
        self.assertEqual(self.output_of(compiled), "1")

    def test_a_bad_flag_fails_the_run(self) -> None:
        self.write("app.cpp", printing("1"))
        for command in (["-fno-such-thing"], ["-march=none"], [GCC, "-std=c++99"], ["-I"]):
            result = self.call(GALPI, "lower", "app.cpp", "--", *command)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertRegex(result.stderr, "error: .*" + command[-1].split("=")[0] + "|'none'")


class ResponseFiles(CompilerCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("app.cpp", printing("N", "#ifndef N\n#define N 7\n#endif"))
        self.write("flags/outer 폴더.rsp", f"\ufeff{STANDARD}\r\n@flags/inner.rsp\r\n")
        self.write("flags/inner.rsp", "'-DN= 3'")

    def test_they_are_read_wherever_flags_come_from(self) -> None:
        flag = "@flags/outer 폴더.rsp"
        self.assertEqual(self.output_of(self.compile(GCC, flag)), "3")
        self.assert_lowers(self.with_database("lower", GCC, flag), 3)
        self.assert_lowers(self.call(GALPI, "lower", "app.cpp", "--", flag), 3)

    def test_one_may_hold_the_source_and_more_than_a_command_line_can(self) -> None:
        padding = " ".join(f"-DUNUSED{index}={'x' * 1000}" for index in range(100))
        self.write("all.rsp", f"{STANDARD} {padding} '-DN=sizeof \"a b$\"' -c app.cpp -oapp.o")
        self.assertEqual(self.output_of(self.call(GALPI, "compile", "--", CLANG, "@all.rsp")), "5")

    def test_a_missing_one_is_named(self) -> None:
        for result in (self.compile(GCC, "@absent.rsp"),
                       self.with_database("check", GCC, "@absent.rsp")):
            self.assertEqual(result.returncode, 2)
            self.assertIn("cannot read the response file 'absent.rsp'", result.stderr)

    def test_cmakes_module_map_before_and_during_a_build(self) -> None:
        flags = [GCC, STANDARD, "-fmodules-ts", "-fmodule-mapper=app.o.modmap", "-MD", "-x", "c++"]
        self.assert_lowers(self.with_database("lower", *flags, "-fdeps-format=p1689r5"), 7)
        self.assert_lowers(self.with_database("lower", CLANG, STANDARD, "@app.o.modmap"), 7)
        self.write("app.o.modmap", "$root .\n")
        self.assertEqual(self.output_of(self.compile(*flags)), "7")


class PrecompiledHeaders(CompilerCase):
    def test_their_text_is_read_before_and_after_a_build(self) -> None:
        self.write("all.h", "#define N 4\nstruct Once {};\n")
        self.write("app.cpp", printing("N"))
        by_cmake = ["-Xclang", "-include-pch", "-Xclang", "all.h.pch",
                    "-Xclang", "-include", "-Xclang", "all.h"]
        for _ in ("before", "after"):
            for command in ([CLANG, *by_cmake], [CLANG, "-include-pch", "all.h.pch"],
                            [GCC, "-Winvalid-pch", "-include", "all.h"]):
                self.assert_lowers(self.with_database("lower", *command, STANDARD), 4)
            for compiler, output in ((GCC, "all.h.gch"), (CLANG, "all.h.pch")):
                self.succeed(GALPI, "compile", "--", compiler, STANDARD, "-x", "c++-header",
                             "-o", output, "-c", "all.h")
        (self.folder / "all.h.pch").rename(self.folder / "other.pch")
        self.assertEqual(self.output_of(self.compile(CLANG, STANDARD, "-include-pch", "other.pch")),
                         "4")
        self.assertIn("cannot find the header that 'absent.pch' is made from",
                      self.compile(CLANG, STANDARD, "-include-pch", "absent.pch").stderr)


class WholeDatabase(CompilerCase):
    def test_each_cxx_source_is_taken_once(self) -> None:
        self.write("app.cpp", printing("1"))
        self.write("compile_commands.json", json.dumps(
            [{"directory": str(self.folder), "file": name, "arguments": [GCC, STANDARD, "-c", name]}
             for name in ("app.cpp", "plain.c", "start.S", "app.cpp")]))
        found = json.loads(self.succeed(GALPI, "explain", "--format=json", "-p", "."))
        self.assertEqual([each["name"] for each in found["coroutines"]], ["show"])


if __name__ == "__main__":
    unittest.main()

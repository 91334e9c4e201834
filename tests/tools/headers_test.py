"""Lowering the project's own headers, under --header-filter."""

import unittest

from build_case import CLANG, GCC, BuildCase, printing
from tool_case import GALPI

ALL = ("--strict", "--header-filter=.")
FLAGS = ["-std=c++20", "-I.", "-Iinclude", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def saying(name: str, start: str = "inline") -> str:
    return (f"{start} Job {name}() {{ co_await std::suspend_never(); "
            f'printf("{name}:%d ", __LINE__); }}\n')


def calling(*names: str, includes: str) -> str:
    return includes + "int main() { " + "".join(f"{name}(); " for name in names) + "}\n"


ONCE = '#pragma once\n#include "job.hpp"\n'
TREE = {
    "include/lib/once.hpp": "\ufeff" + (ONCE + '#include "../lib/detail/../sibling.hpp"\n'
                                        "const int unused = 1;\n" + saying("once")
                                        ).replace("\n", "\r\n"),
    "include/lib/sibling.hpp": '#pragma once\n#include "stdio.h"\nstruct Sibling {};\n',
    "include/lib/detail/guarded.hpp":
        '#ifndef GUARD\n#define GUARD\n#include <job.hpp>\n#if __has_include("../sibling.hpp")\n'
        + saying("guarded") + "#endif\n#endif // No line break follows.",
    "include/lib/each.inl": saying("NAME", "static"),
    "include/all 모두.hpp": "#pragma once\n#include <lib/once.hpp>\n"
                          '#define WHICH "lib/detail/guarded.hpp"\n#include WHICH /* and\n */\n',
    "include/again.hpp": '#include "link/once.hpp"\n#include "link/detail/guarded.hpp"\n',
    "src/app.cpp": calling("once", "guarded", "first", "Holder::second", "last", includes="""\
#include "all 모두.hpp"
#include "again.hpp"
#include "../include/lib/once.hpp"
#include "lib/sibling.hpp"
#define NAME first
#include "lib/each.inl"
#undef NAME
struct Holder {
#define NAME second
#include "lib/each.inl"
};
""" + saying("last")),
}


class Headers(BuildCase):
    def test_however_they_are_included(self) -> None:
        for name, text in TREE.items():
            self.write(name, text)
        (self.folder / "include/link").symlink_to("lib")
        for compiler in (GCC, CLANG):
            compiled = self.compile(compiler, *FLAGS, source="src/app.cpp",
                                    options=("--strict", "--header-filter=/(lib|link)/"))
            self.assertEqual(self.output_of(compiled), "once:5 guarded:5 NAME:1 NAME:1 last:12 ")
            self.assertNotIn("co_await std", self.lowered())

    def test_lower_writes_one_source_for_each_with_its_own_instantiations(self) -> None:
        self.write("show.hpp", ONCE + """
            template <class T> Job show(T value) {
              if constexpr (sizeof value > 1) co_await std::suspend_never();
              co_await std::suspend_never();
              printf("%d ", [&] { return static_cast<int>(value); }());
            }
            template <class T> Job never_used(T) { co_return; }""")
        include = '#include "show.hpp"\n'
        self.write("a.cpp", include + "void b(); void c(); int main() { show('a'); b(); c(); }")
        self.write("b.cpp", include + "void b() { show(2); show('b'); }")
        self.write("native.cpp", include + "void c() { show(3); show('c'); }")
        (self.folder / "out").mkdir()
        self.succeed(GALPI, "lower", *ALL, "a.cpp", "b.cpp", "-o", "out", "--", GCC, *FLAGS)
        self.assertEqual((self.folder / "out/b.cpp").read_text().count("co_await std"), 0)
        self.succeed(GCC, *FLAGS, "out/a.cpp", "native.cpp", "out/b.cpp", "-o", "app")
        self.assertEqual(self.succeed("./app"), "97 2 98 3 99 ")

    def test_the_shared_code_is_at_file_scope_and_after_the_configuration(self) -> None:
        self.write("open.hpp", "namespace outer {\n")
        self.write("close.hpp", "}\n")
        self.write("inner.hpp", saying("f"))
        self.write("outer.hpp", '#define _GLIBCXX_USE_CXX11_ABI 0\n#include "job.hpp"\n'
                   '#include "open.hpp"\n#include "inner.hpp"\n#include "close.hpp"\n')
        self.write("app.cpp", calling("outer::f", includes='#include "outer.hpp"\n'))
        self.assertEqual(self.output_of(self.compile(GCC, *FLAGS, options=ALL)), "f:1 ")

    def test_a_header_of_the_same_name_elsewhere_is_not_taken(self) -> None:
        self.write("src/app.cpp", printing("MINE * 10 + THEIRS",
                                           '#include "config.h"\n#include <lib/lib.h>'))
        self.write("src/config.h", "#define MINE 1\n")
        self.write("include/lib/lib.h", '#include "config.h"\n')
        self.write("include/config.h", "#define THEIRS 2\n")
        self.write("config.h", "#error Beside the object file.\n")
        compiled = self.compile(GCC, "-Iinclude", "-std=c++20", "-I.", source="src/app.cpp")
        self.assertEqual(self.output_of(compiled), "12")

    def test_make_and_ccache_notice_a_changed_header(self) -> None:
        header = self.write("my $ lib#.hpp", ONCE + saying("f"))
        self.write("app.cpp", calling("f", includes='#include "my $ lib#.hpp"\n'))
        self.write("Makefile", "app.o:\n\t@false\ninclude app.d\n")
        command = ["env", f"CCACHE_DIR={self.folder}/cache", "ccache", GCC, *FLAGS, "-MMD", "-MP"]
        self.assertEqual(self.output_of(self.compile(*command, options=ALL)), "f:3 ")
        self.assertEqual(self.call("make", "-q").returncode, 0)
        self.assertEqual(self.call("make", "-q", "-W", header.name).returncode, 1)
        header.write_text(ONCE + "\n" + saying("f"))
        self.assertEqual(self.output_of(self.compile(*command, options=ALL)), "f:4 ")


class StayingNative(BuildCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("lib.hpp", ONCE + saying("f") + saying("g") + saying("h", "template <class>"))
        self.write("app.cpp", calling("f", includes='#include "lib.hpp"\n'))

    def test_without_a_filter_they_are_counted(self) -> None:
        self.write("system/system.hpp", ONCE + saying("theirs"))
        result = self.call(GALPI, "lower", "--strict", "app.cpp", "--", *FLAGS,
                           "-isystem", "system", "-include", "system.hpp")
        self.assertEqual((result.returncode, result.stderr), (0, (
            "app.cpp: note: 2 coroutines in headers stay native; see --header-filter\n")))

    def test_a_static_variable_is_not_doubled(self) -> None:
        self.write("lib.hpp", ONCE + """
            inline Job f() { static int calls = 0; printf("%d", ++calls); co_return; }
            inline Job g() { static constexpr int one = 1; printf("%d", one); co_return; }""")
        self.write("app.cpp", calling("f", "other", includes='#include "lib.hpp"\nvoid other();\n'))
        self.write("other.cpp", '#include "lib.hpp"\nvoid other() { f(); }\n')
        compiled = self.compile(GCC, *FLAGS, options=ALL[1:])
        self.assertRegex(compiled.stderr, "lib.hpp:4:.* cannot lower 'f': .* 'calls' of its own")
        self.assertEqual(self.lowered().count("co_return;"), 1)
        self.assertEqual(self.output_of(compiled, "other.cpp", "-std=c++20"), "12")

    def test_a_header_that_the_compiler_must_read_itself_is_refused(self) -> None:
        self.write("system/system.hpp", "#include <lib.hpp>\n")
        self.write("app.cpp", calling("f", includes='#include "lib.hpp"\n#include <system.hpp>\n'))
        for flags, reason in (([], "also included by the system header 'system/system.hpp'"),
                              (["-include", "lib.hpp"], "comes in through -include")):
            compiled = self.compile(GCC, *FLAGS, "-isystem", "system", *flags, options=ALL[1:])
            self.assertIn(reason, compiled.stderr)
            self.assertEqual(self.output_of(compiled), "f:3 ")

    def test_bad_options_are_named(self) -> None:
        for options, named in ((["--header-filter=("], "'(' is not a regular expression"),
                               ([*ALL, "-o", "lib.hpp"], "'lib.hpp' is an input")):
            result = self.call(GALPI, "lower", *options, "app.cpp", "--", *FLAGS)
            self.assertEqual(result.returncode, 2)
            self.assertIn(named, result.stderr)


if __name__ == "__main__":
    unittest.main()

"""`galpi check` on a project: its configuration, its compilation database and galpi_check()."""

import json
import os
import unittest

from check_case import CASES, SLEEPER, FolderCase, as_windows_saves, check, findings, marks, run

OWN_LIBRARY = """\
#include "library.hpp"
namespace 앱 { inline namespace v2 {
template <class T> struct Database { int query(); int cached(); };
struct Pool { template <class F> void add(F) {} };
template <class F> void after(F) {}
int http_get();
} }
int query();
Lazy<> load(const std::string& name) { co_return use(name); }
Lazy<> handle(앱::Database<int>& database, 앱::Pool& pool, int& active) {
  database.query();  // finds: blocking-call
  앱::http_get();  // finds: blocking-call
  database.cached();
  query();
  ++active; co_await Pause{}; --active;  // finds: skipped-cleanup
  std::string name;
  pool.add(load(name));  // finds: dangling
  pool.add([&] { use(name); });  // finds: dangling
  pool.add([name] { use(name); });
  앱::after([name]() -> Lazy<> { co_return use(name); });  // finds: dangling
  co_return 0;
}
"""
CONFIGURATION = """\
# Ours.
blocking:
  - Database::query
  - ::앱::http_*
spawning: [앱::Pool::add]
continuations: [after]
cancellable: [Lazy]
"""


class Configuration(FolderCase):
    def setUp(self) -> None:
        super().setUp()
        self.source = self.write("src/deep/own.cpp", OWN_LIBRARY)

    def found(self, *options: str) -> list[tuple[int, str]]:
        result = check(*options, self.source.name, "--", f"-I{CASES}", cwd=self.source.parent)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return findings(result.stderr)

    def test_the_nearest_file_declares_the_projects_functions(self) -> None:
        self.assertEqual(self.found(), [])
        self.write(".galpi-check.yaml", as_windows_saves(CONFIGURATION))
        self.assertEqual(self.found(), marks(self.source))
        self.write("src/.galpi-check.yaml", "# Nothing yet.\n")
        self.assertEqual(self.found(), [])

    def test_a_file_can_be_named_and_can_disable_rules(self) -> None:
        named = self.write("other.yaml", CONFIGURATION + "disable: [dangling, skipped-cleanup]\n")
        self.assertEqual(self.found(f"--config={named}"), marks(self.source)[:2])

    def test_a_mistake_in_it_is_named(self) -> None:
        empty = self.write("empty.cpp", "")
        for content, cause in (("spawning: []\nblocks: [a]\n", ":2: unknown key 'blocks'"),
                               ("blocking: query\n", "not a sequence, at: blocking: query"),
                               ("blocking: ['query()']\n", "'query()' is not a name"),
                               ("blocking: [*_sync]\n", "put quotes round a name"),
                               ("disable: [dangle]\n", "at: disable: [dangle]"),
                               ("blocking: [a".encode("utf-16"), "is not UTF-8")):
            path = self.write(".galpi-check.yaml", content)
            result = check(empty, "--")
            self.assertEqual(result.returncode, 2)
            self.assertIn(str(path), result.stderr)
            self.assertIn(cause, result.stderr)
        result = check("--config=absent.yaml", empty, "--")
        self.assertEqual(result.returncode, 2)
        self.assertIn("cannot read 'absent.yaml'", result.stderr)


FOR_GCC = """\
#include "library.hpp"
Lazy<> load();
Lazy<> choose(bool hit) { co_return hit ? 1 : co_await load(); }
Lazy<> test() { if (co_await load()) co_return 1; co_return 0; }
"""


class Database(FolderCase):
    def check_all(self, compiler: str, sources: list[str], *options: str) -> list[tuple[int, str]]:
        self.write("compile_commands.json", json.dumps([
            {"directory": str(self.folder), "file": source,
             "arguments": [compiler, "-std=c++20", f"-I{CASES}", "-c", source]}
            for source in sources]))
        result = check("-p", self.folder, *options)
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return findings(result.stderr)

    def test_a_header_is_reported_once_and_can_suppress(self) -> None:
        self.write("include/sleeper.hpp", SLEEPER)
        self.write("a.cpp", '#include "include/sleeper.hpp"\nTask a(int n) { return 낮잠(n); }\n')
        self.write("sub/b.cpp", '#include "../include/sleeper.hpp"\n')
        sources = ["a.cpp", "sub/b.cpp"]
        self.assertEqual(self.check_all("clang++-19", sources), [(2, "dangling")])
        self.assertCountEqual(self.check_all("clang++-19", sources, "--header-filter=include/"),
                              [(2, "dangling"), (15, "blocking-call"), (18, "dangling")])

    def test_a_copy_of_galpi_in_the_project_is_checked_only_by_name(self) -> None:
        header = self.write("deps/include/galpi/part.hpp", '#include "library.hpp"\n'
                            "namespace galpi { Fire part() { Pause{}; co_return; } }\n")
        self.write("a.cpp", f'#include "{header}"\n')
        self.assertEqual(self.check_all("clang++-19", ["a.cpp"], "--header-filter=deps"), [])
        self.assertEqual(self.check_all("clang++-19", ["a.cpp"], str(header)),
                         [(2, "forgotten-await")])

    def test_gccs_rules_follow_the_builds_compiler(self) -> None:
        self.write("a.cpp", FOR_GCC)
        later_gcc = self.write("g++-14", '#!/bin/sh\nexec g++-12 -U__GNUC__ -D__GNUC__=14 "$@"\n')
        later_gcc.chmod(0o755)
        both = [(3, "gcc-conditional"), (4, "gcc12-condition")]
        self.assertEqual(self.check_all("g++-12", ["a.cpp"]), both)
        self.assertEqual(self.check_all(str(later_gcc), ["a.cpp"]), both[:1])
        self.assertEqual(self.check_all("clang++-19", ["a.cpp"]), [])


PROJECT = """\
cmake_minimum_required(VERSION 3.25)
project(app CXX)
find_package(galpi REQUIRED)
add_library(app STATIC "my src/app.cpp" "my src/app.hpp" made.cpp)
add_custom_command(OUTPUT made.cpp COMMAND ${CMAKE_COMMAND} -E touch made.cpp)
target_compile_features(app PRIVATE cxx_std_20)
target_compile_definitions(app PRIVATE SECONDS=1)
galpi_check(app BASELINE known.json DISABLE dangling held-lock)
target_sources(app PRIVATE late.cpp)
"""
NAP = "Task nap() { sleep(SECONDS); co_return; }\n"


class GalpiCheck(FolderCase):
    def succeed(self, *command) -> str:
        result = run(*command, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def build(self) -> tuple[bool, list[tuple[int, str]]]:
        result = run("cmake", "--build", "build", cwd=self.folder)
        return result.returncode == 0, findings(result.stdout)

    def test_a_finding_fails_the_build_until_it_is_known(self) -> None:
        self.succeed("cmake", "--install", os.environ["GALPI_BUILD"], "--prefix", "pre fix")
        self.write("c++ (app)/CMakeLists.txt", PROJECT)
        self.write("c++ (app)/my src/app.cpp", '#include "app.hpp"\n')
        self.write("c++ (app)/my src/app.hpp", SLEEPER)
        self.write("c++ (app)/late.cpp", '#include "my src/app.hpp"\n')
        self.succeed("cmake", "-G", "Ninja", "-S", "c++ (app)", "-B", "build",
                     "-DCMAKE_CXX_COMPILER=clang++-19",
                     f"-DCMAKE_PREFIX_PATH={self.folder / 'pre fix'}")
        self.assertIn("--write-baseline=", run("cmake", "--build", "build", cwd=self.folder).stdout)
        self.write("c++ (app)/known.json", "[]")
        self.assertEqual(self.build(), (False, [(15, "blocking-call")]))

        self.succeed(os.environ["GALPI"], "check", "-p", "build", "--header-filter=app",
                     "--write-baseline=c++ (app)/known.json")
        self.assertEqual(self.build(), (True, []))
        self.assertIn("no work to do", self.succeed("cmake", "--build", "build"))

        self.write("c++ (app)/late.cpp", '#include "my src/app.hpp"\n' + NAP)
        self.assertEqual(self.build(), (False, [(2, "blocking-call")]))


if __name__ == "__main__":
    unittest.main()

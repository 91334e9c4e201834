"""galpi_lower(TARGET), from an installed package."""

import os
import unittest

from build_case import JOB
from differential import CORPUS
from tool_case import PRELUDE, ToolCase

PROJECT = f"""cmake_minimum_required(VERSION 3.25)
project(app CXX)
find_package(galpi REQUIRED)
add_executable(app "my src/app.cpp")
target_compile_features(app PRIVATE cxx_std_20)
target_compile_definitions(app PRIVATE "GREETING=\\"a b\\"")
target_include_directories(app PRIVATE "{CORPUS}")
target_precompile_headers(app PRIVATE <string>)
galpi_lower(app STRICT)
"""
# GCC runs the await in the arm that is not taken, so "await 9" shows that it was not lowered.
APP = PRELUDE + """#include "beside.hpp"
Task f(bool hit) { say(GREETING); Kept kept{}; co_return hit ? sizeof kept : co_await number(9); }
int main() { f(true).handle.resume(); }
"""
WITH_HEADERS = r"""cmake_minimum_required(VERSION 3.25)
project(app CXX)
find_package(galpi REQUIRED)
add_executable(app app.cpp)
target_compile_features(app PRIVATE cxx_std_20)
target_precompile_headers(app PRIVATE "my lib/lib.hpp")
galpi_lower(app STRICT HEADER_FILTER [=[/(my lib|[;"'@a@])/.*\.hpp$]=])
"""
# A lowered body is in a lambda, and this one shows which compiler's arm the parse took.
LIBRARY = JOB + """#ifdef __clang__
#define SAY(text) co_await std::suspend_never(), printf("clang")
#else
#define SAY(text) co_await std::suspend_never(), printf(text " %s", __builtin_FUNCTION())
#endif
inline Job f() { SAY("first"); }
"""


class GalpiLower(ToolCase):
    def configure(self, generator: str) -> None:
        self.succeed("cmake", "--install", os.environ["GALPI_BUILD"], "--prefix", "pre fix")
        self.succeed("cmake", "-G", generator, "-B", "build", "-DCMAKE_CXX_COMPILER=g++-12",
                     f"-DCMAKE_PREFIX_PATH={self.folder / 'pre fix'}")

    def build_and_run(self) -> str:
        self.succeed("cmake", "--build", "build")
        return self.succeed("build/app")

    def test_it_lowers_and_rebuilds(self) -> None:
        self.write("CMakeLists.txt", PROJECT)
        self.write("my src/app.cpp", APP)
        self.write("my src/beside.hpp", "using Kept = int;\n")
        self.configure("Ninja")
        self.assertEqual(self.build_and_run(), "a b\nreturn 4\npromise gone\n")
        self.assertTrue(list(self.folder.glob("build/**/cmake_pch.hxx.gch")))
        self.assertIn("no work to do", self.succeed("cmake", "--build", "build"))

        self.write("my src/beside.hpp", "using Kept = Obj;\n")
        self.assertEqual(self.build_and_run(), "a b\nmake 0\nreturn 16\ndrop 0\npromise gone\n")

        self.write("my src/app.cpp", APP + "template <class T> Task unused(T) { co_return 0; }\n")
        result = self.call("cmake", "--build", "build")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("error: cannot lower 'unused'", result.stdout)

    def test_it_lowers_headers_and_rebuilds_when_one_changes(self) -> None:
        self.write("CMakeLists.txt", WITH_HEADERS)
        self.write("app.cpp", '#include "my lib/lib.hpp"\nint main() { f(); }\n')
        self.write("my lib/lib.hpp", LIBRARY)
        self.configure("Unix Makefiles")
        self.assertEqual(self.build_and_run(), "first operator()")
        self.assertNotIn("Building", self.succeed("cmake", "--build", "build"))
        self.write("my lib/lib.hpp", LIBRARY.replace("first", "second"))
        self.assertEqual(self.build_and_run(), "second operator()")


if __name__ == "__main__":
    unittest.main()

"""galpi_lower(TARGET), from an installed package."""

import os
import unittest

from differential import CORPUS
from tool_case import PRELUDE, ToolCase

PROJECT = f"""cmake_minimum_required(VERSION 3.25)
project(app CXX)
find_package(galpi REQUIRED)
add_executable(app "my src/app.cpp")
target_compile_features(app PRIVATE cxx_std_20)
target_compile_definitions(app PRIVATE "GREETING=\\"a b\\"")
target_include_directories(app PRIVATE "{CORPUS}")
galpi_lower(app STRICT)
"""
# GCC runs the await in the arm that is not taken, so "await 9" shows that it was not lowered.
APP = PRELUDE + """#include "beside.hpp"
Task f(bool hit) { say(GREETING); Kept kept{}; co_return hit ? sizeof kept : co_await number(9); }
int main() { f(true).handle.resume(); }
"""


class GalpiLower(ToolCase):
    def build_and_run(self) -> str:
        self.succeed("cmake", "--build", "build")
        return self.succeed("build/app")

    def test_it_lowers_and_rebuilds(self) -> None:
        self.succeed("cmake", "--install", os.environ["GALPI_BUILD"], "--prefix", "pre fix")
        self.write("CMakeLists.txt", PROJECT)
        self.write("my src/app.cpp", APP)
        self.write("my src/beside.hpp", "using Kept = int;\n")
        self.succeed("cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_CXX_COMPILER=g++-12",
                     f"-DCMAKE_PREFIX_PATH={self.folder / 'pre fix'}")
        self.assertEqual(self.build_and_run(), "a b\nreturn 4\npromise gone\n")
        self.assertIn("no work to do", self.succeed("cmake", "--build", "build"))

        self.write("my src/beside.hpp", "using Kept = Obj;\n")
        self.assertEqual(self.build_and_run(), "a b\nmake 0\nreturn 16\ndrop 0\npromise gone\n")

        self.write("my src/app.cpp", APP + "template <class T> Task unused(T) { co_return 0; }\n")
        result = self.call("cmake", "--build", "build")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("error: cannot lower 'unused'", result.stdout)


if __name__ == "__main__":
    unittest.main()

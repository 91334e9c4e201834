"""A Conan 2 package of galpi::galpi and galpi::test, from the checkout that this file is in."""

# Conan has no type annotations.
# mypy: disable-error-code="import, misc"

import re
import shutil
from pathlib import Path

from conan import ConanFile
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeToolchain, cmake_layout
from conan.tools.files import copy


class Galpi(ConanFile):
    name = "galpi"
    description = "Kotlin's coroutines for C++20"
    package_type = "library"
    settings = "os", "arch", "compiler", "build_type"
    options = {"shared": [True, False]}
    default_options = {"shared": False}

    def _checkout(self) -> Path:
        return Path(self.recipe_folder).parents[1]

    def set_version(self) -> None:
        project = (self._checkout() / "CMakeLists.txt").read_text(encoding="utf-8")
        (self.version,) = re.findall(r"project\(\s*galpi\s+VERSION (\S+)", project)

    def export_sources(self) -> None:
        # Folder by folder, since a pattern would have Conan walk through build/ too.
        for folder in ("cmake", "include", "src", "tools/gdb"):
            copy(self, "*", self._checkout() / folder, Path(self.export_sources_folder, folder),
                 excludes="__pycache__")
        shutil.copy(self._checkout() / "CMakeLists.txt", self.export_sources_folder)

    def validate(self) -> None:
        check_min_cppstd(self, 20)

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        toolchain = CMakeToolchain(self)
        # A part would take its dependency from the system, without Conan's knowledge.
        for part in ("FIBER", "ASIO", "JNI", "JVM", "TOOLS"):
            toolchain.cache_variables[f"GALPI_WITH_{part}"] = False
        for extra in ("TESTS", "EXAMPLES", "BENCH"):
            toolchain.cache_variables[f"GALPI_BUILD_{extra}"] = False
        toolchain.cache_variables["CMAKE_COMPILE_WARNING_AS_ERROR"] = False
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()

    def package_info(self) -> None:
        # galpi's own CMake package knows the flags that each standard library needs.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.builddirs = ["lib/cmake/galpi"]

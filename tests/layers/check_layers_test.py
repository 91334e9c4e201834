"""The layering check finds each kind of planted violation, and nothing in what is allowed."""

import tempfile
import unittest
from pathlib import Path

from check_layers import violations
from check_links import RUNTIME, ObjectFile, link_violations

SOUND_TREE = {
    "include/galpi/support/lock.hpp": "namespace galpi::detail { class SpinLock {}; }",
    "include/galpi/core/detail/frame.hpp": """
        namespace galpi {
        class Job;
        namespace detail {
        class SpinLock;
        template <class Promise> struct [[nodiscard]] Frame final { void member(); };
        inline constexpr int depth_limit = 1'000;
        Frame<int>* current(int parameter) noexcept;
        }}""",
    "include/galpi/core/task.hpp": "#include <galpi/core/detail/frame.hpp>",
    "include/galpi/time/delay.hpp": "#include <galpi/core/task.hpp>\n#include <vector>",
    "include/galpi/galpi.hpp": "#include <galpi/time/delay.hpp>",
    "src/job/tree.hpp": "namespace galpi::detail { struct Tree; }",
}


def check(path: str, text: str) -> list[str]:
    with tempfile.TemporaryDirectory() as root:
        for name, content in (SOUND_TREE | {path: text}).items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(content)
        return list(violations(Path(root)))


class Layers(unittest.TestCase):
    def test_including_a_later_layer(self) -> None:
        for header in ["<galpi/time/delay.hpp>", '"../time/delay.hpp"']:
            self.assertEqual(
                check("include/galpi/job/a.hpp", f"\n#include {header}"),
                [
                    "include/galpi/job/a.hpp:2: includes include/galpi/time/delay.hpp, "
                    "of a later layer"
                ],
            )

    def test_including_the_umbrella_from_inside_it(self) -> None:
        self.assertEqual(len(check("src/flow/a.cpp", "#include <galpi/galpi.hpp>")), 1)
        self.assertEqual(check("src/asio/a.cpp", "#include <galpi/galpi.hpp>"), [])

    def test_depending_on_the_platform(self) -> None:
        for text in ["#ifdef __linux__", "#elif defined(_WIN32)", "[[gnu::cold]]", "typeid(x)"]:
            [violation] = check("src/job/a.cpp", text)
            self.assertEqual(violation, "src/job/a.cpp:1: depends on the platform")
            self.assertEqual(check("src/platform/a.cpp", text), [])

    def test_linking_a_later_layer_or_running_before_main(self) -> None:
        top = ObjectFile("b/src/galpi.cpp.o", f"0010 T {RUNTIME}\n0020 T dump()\n     U lock()")

        def check_core(symbol: str) -> list[str]:
            core = ObjectFile("b/src/core/a.cpp.o", f"0010 T lock()\n{symbol}")
            return list(link_violations([core, top]))

        self.assertEqual(check_core(f"     U {RUNTIME}"), [])
        self.assertRegex(*check_core("     U dump()"), r"takes dump\(\) from b/src/galpi")
        self.assertRegex(*check_core("0030 t _GLOBAL__sub_I_a.cpp"), "before main")

    def test_including_internals(self) -> None:
        self.assertEqual(
            check("src/time/a.cpp", '#include "job/tree.hpp"'),
            ["src/time/a.cpp:1: includes src/job/tree.hpp, which is internal"],
        )
        self.assertEqual(len(check("src/sync/a.cpp", "#include <galpi/core/detail/frame.hpp>")), 1)

    def test_naming_internals(self) -> None:
        for name, code in [
            ("Frame", "galpi::detail::Frame<int> frame;"),
            ("Frame", "namespace galpi::detail { struct Timer : Frame<int> {}; }"),
            ("Tree", "using namespace galpi::detail; Tree* tree;"),
            ("current", "namespace galpi { namespace detail { auto f() { return current(1); } } }"),
            ("depth_limit", "int limit = detail::depth_limit;"),
        ]:
            self.assertEqual(
                check("src/channel/a.cpp", code),
                [f"src/channel/a.cpp:1: names detail::{name}, which is internal"],
            )

    def test_what_only_looks_like_an_internal_name(self) -> None:
        for code in [
            '// detail::Frame\nauto text = "detail::Frame";',
            "detail::SpinLock lock;",
            "namespace galpi::detail { Job job; Promise promise; int i = member() + parameter; }",
            "namespace galpi::detail { int i = clock.current(); }",
            "namespace galpi::detail { class Clock { int current(); int i = current(); }; }",
            "namespace galpi::detail {} Frame frame;",
        ]:
            self.assertEqual(check("src/time/a.cpp", code), [], code)

    def test_layers_that_may_use_internals(self) -> None:
        code = "#include <galpi/core/detail/frame.hpp>\ndetail::Frame<int> frame;"
        for layer in ["job", "debug", "test", "fiber"]:
            self.assertEqual(check(f"src/{layer}/a.cpp", code), [])

    def test_a_folder_that_is_no_layer(self) -> None:
        self.assertEqual(
            check("src/util/a.cpp", ""), ["src/util/a.cpp: belongs to none of the layers"]
        )


if __name__ == "__main__":
    unittest.main()

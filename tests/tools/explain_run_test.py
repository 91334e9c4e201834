"""`galpi explain --run`: what it records, and that the program is none the worse for it."""

import json
import shutil
import unittest
from pathlib import Path
from typing import Any

from differential import CORPUS
from tool_case import GALPI, Result, ToolCase

WATCHED = Path(__file__).parent / "watched"
TASK = '#include "task.hpp"\n'


def story(run: Any) -> list[str]:
    """A line for each step, such as `resume leaf 0 hand_over by root`."""
    names = [frame["name"] for frame in run["frames"]]
    return [" ".join([step["kind"], names[step["frame"]]]
                     + [str(step[key]) for key in ("label", "how") if key in step]
                     + [f"{key} {names[step[key]]}" for key in ("by", "after") if key in step])
            for step in run["steps"]]


def last_values(run: Any) -> dict[str, str]:
    step = [step for step in run["steps"] if step.get("how") == "await"][-1]
    return {each["name"]: each["value"] for each in step["values"]}


class Run(ToolCase):
    def explain(self, source: str | Path, *options: str, flags: tuple[str, ...] = ()) -> Result:
        if isinstance(source, str):
            source = self.write("in.cpp", source).relative_to(self.folder)
        return self.call(GALPI, "explain", "--run", source, *options, "--", *flags, f"-I{WATCHED}")

    def record(self, source: str | Path, *options: str, flags: tuple[str, ...] = ()) -> Any:
        self.result = self.explain(source, "--format=json", "-o", "run.json", *options, flags=flags)
        self.assertEqual(self.result.returncode, 0, self.result.stderr)
        return json.loads((self.folder / "run.json").read_text())["run"]

    def test_who_resumed_whom(self) -> None:
        run = self.record(WATCHED / "resumptions.cpp")
        self.assertEqual(story(run), [
            "create root", "suspend root 0 initial", "resume root 0 outside",
            "create leaf by root", "suspend leaf 0 initial", "suspend root 1 await",
            "resume leaf 0 hand_over by root", "suspend leaf 1 declined", "suspend leaf 2 await",
            "resume leaf 2 outside", "suspend leaf 3 final",
            "resume root 1 hand_over by leaf", "destroy leaf 3 freed by root",
            "create eager by root", "resume eager 0 call by root", "suspend eager 1 await",
            "resume eager 1 nested by root", "suspend eager 2 declined", "destroy eager 3 finished",
            "suspend root 2 await", "destroy root 2 suspended"])
        self.assertEqual([step["thread"] for step in run["steps"]], [1] * 9 + [2] * 11 + [1])
        self.assertEqual((run["ending"], run["succeeded"], run["cut"]),
                         ("exited with status 0", True, False))

    def test_a_first_suspension_is_told_from_that_of_the_caller(self) -> None:
        run = self.record(TASK + """
            struct Jump : std::suspend_always {
              auto await_suspend(std::coroutine_handle<> h) { return std::exchange(parked, h); }
            };
            struct Jumper { struct promise_type : Eager::promise_type {
              Jumper get_return_object() { return {}; }
              Jump initial_suspend() { return {}; }
            }; };
            Eager waiter() { co_await Park(); }
            Jumper jumper() { co_return; }
            Eager caller() { co_await Decline(); jumper(); }
            int main() { waiter(); caller(); unpark(); }""")
        self.assertEqual(story(run)[5:], [
            "suspend caller 1 declined", "create jumper by caller", "suspend jumper 0 initial",
            "resume waiter 1 hand_over by jumper", "destroy waiter 2 finished",
            "destroy caller 2 finished", "resume jumper 0 outside after caller",
            "destroy jumper 1 finished"])

    def test_a_frame_that_declines_its_first_suspension_starts_at_once(self) -> None:
        run = self.record(TASK + """
            struct Prompt { struct promise_type : Eager::promise_type {
              Prompt get_return_object() { return {}; }
              Decline initial_suspend() { return {}; }
            }; };
            Prompt f() { co_return; }
            int main() { f(); }""")
        self.assertEqual(story(run), ["create f", "suspend f 0 declined", "resume f 0 call",
                                      "destroy f 1 finished"])

    def test_values_are_read_without_running_or_crashing_the_program(self) -> None:
        for flags in (("-fsanitize=address,undefined",), ("g++", "-std=c++20", "-O1")):
            with self.subTest(flags):
                run = self.record(WATCHED / "values.cpp", flags=flags)
                self.assertEqual(self.result.stdout, "errno 77\n")
                self.assertTrue(run["succeeded"], self.result.stderr)
                self.assertEqual(last_values(run), {
                    "number": "-7", "ratio": "0.1", "flag": "true", "letter": r"'\n'",
                    "colour": "green", "text": '"a\\"갈\ufffd"', "wild": "0x10", "none": "nullptr",
                    "long_text": '"' + "갈" * 39 + "...", "gone": "unreadable",
                    "maybe": "3", "words": '["a", "b"]', "table": "1 element", "wait": "5ms",
                    "many": "[0, 0, 0, 0, 0, 0, 0, 0, ...] 100 elements", "pair": "(1, false)"})

    def test_threads_that_pass_frames_about_lose_no_step(self) -> None:
        run = self.record(WATCHED / "threads.cpp", flags=("-fsanitize=thread",))
        self.assertTrue(run["succeeded"], self.result.stderr)
        self.assertEqual(len(run["frames"]), 8)
        for frame in range(8):
            self.assertEqual(
                [step["values"][0]["value"] if step["kind"] == "suspend" else step["kind"]
                 for step in run["steps"] if step["frame"] == frame and step["kind"] != "leave"],
                ["create", "resume"] + [word for i in range(50) for word in (str(i), "resume")]
                + ["destroy"])

    def test_the_recording_survives_any_ending(self) -> None:
        source = TASK + """#include <unistd.h>
            #include <cstdlib>
            Eager f(char how) {
              if (fork() == 0) { co_await Park(); _exit(0); }
              if (how == 'a') std::abort();
              if (how == 'e') _exit(3);
              for (;;) pause();
            }
            int main(int, char** words) { f(words[1][0]); }"""
        for how, ending in (("abort", "was ended by a signal: Aborted"),
                            ("exit", "exited with status 3"),
                            ("hang", "was stopped at the time limit of 2 s")):
            with self.subTest(how):
                run = self.record(source, f"--arg={how}",
                                  f"--time-limit={2 if how == 'hang' else 0}")
                self.assertEqual(story(run), ["create f", "resume f 0 call"])
                self.assertIn(ending, run["ending"])
                self.assertIn(f"warning: the program {ending}", self.result.stderr)

    def test_a_long_run_is_cut_and_the_program_goes_on(self) -> None:
        run = self.record(TASK + """
            Eager f() { for (int i = 0; i < 1000; ++i) co_await Park(); std::puts("done"); }
            int main() { f(); while (parked) unpark(); }""", "--max-events=8")
        self.assertEqual((run["cut"], len(run["steps"]), self.result.stdout), (True, 5, "done\n"))
        self.assertIn("cut after 8 events", self.result.stderr)

    def test_sources_headers_and_flags_from_a_build(self) -> None:
        self.write("a 갈/shared.hpp", TASK + "inline Eager shared(int n) { co_await Park(); }\n")
        self.write("a 갈/other.cpp", '#include "shared.hpp"\nvoid other() { shared(2); unpark(); }')
        self.write("a 갈/main.cpp", '\ufeff#include "shared.hpp"\r\n' + """
            void other(); int linked();
            Eager start() { shared(linked()); unpark(); other(); co_return; }
            int main(int, char** words) { start(); std::puts(words[1]); }""")
        self.write("build/compile_commands.json", json.dumps([
            {"directory": str(self.folder / "build"), "file": f"../a 갈/{name}.cpp",
             "arguments": ["g++", "-std=c++20", f"-I{WATCHED}", "-MD", "-MF", "deps", "-o",
                           f"{name}.o", "-c", f"../a 갈/{name}.cpp"]}
            for name in ("main", "other")]))
        self.succeed("g++", "-c", self.write("linked.cpp", "int linked() { return 1; }"))
        result = self.call(GALPI, "explain", "--run", "a 갈/main.cpp", "a 갈/other.cpp", "-p",
                           "build", "--header-filter=shared", "--function=shared", "--format=json",
                           "--link=linked.o", "--arg=$(x) 'y'")
        self.assertEqual((result.returncode, result.stderr), (0, "$(x) 'y'\n"))
        report = json.loads(result.stdout)
        self.assertEqual([each["name"] for each in report["coroutines"]], ["shared"])
        self.assertEqual(story(report["run"]), 2 * [
            "create shared by start", "resume shared 0 call by start", "suspend shared 1 await",
            "resume shared 1 nested by start", "destroy shared 2 finished"])
        self.assertEqual([path.name for path in (self.folder / "build").iterdir()],
                         ["compile_commands.json"])

    def test_a_program_on_galpi_needs_no_flag_with_an_installed_command(self) -> None:
        built, example = Path(GALPI).parents[1], CORPUS.parents[2] / "examples/post_item.cpp"
        shutil.copy(GALPI, self.write("usr/bin/galpi", ""))
        shutil.copy(example, self.folder)
        for name in ("include", "lib"):
            (self.folder / "usr" / name).symlink_to(built / name)
        self.assertEqual(self.succeed("usr/bin/galpi", "explain", "--run", "post_item.cpp"),
                         example.with_suffix(".expected").read_text())
        self.assertIn(r'{"name":"token","value":"\"requestToken\""}',
                      (self.folder / "post_item.run.html").read_text())

    def test_mistakes_are_named(self) -> None:
        for options, message in ((["--format=dot"], "only --format=html and --format=json"),
                                 (["--max-events=0"], "--max-events must be from 1"),
                                 (["-o", "no/page.html"], "there is no folder 'no'"),
                                 ([], "does not link; name all its sources")):
            with self.subTest(options):
                result = self.explain("int missing(); int main() { return missing(); }", *options)
                self.assertEqual(result.returncode, 2)
                self.assertIn(message, result.stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["in.cpp"])


if __name__ == "__main__":
    unittest.main()

"""`galpi explain` in its formats, and with its options."""

import json
import re
import unittest
from typing import Any

from differential import CORPUS, FLAGS
from tool_case import GALPI, PRELUDE, ToolCase

LOOP = PRELUDE + """Task f(int count) {
  int early = note(1);
  long total = early;
  for (int i = 0; i < count; ++i) total += co_await number(i);
  if (total > 1) co_await tick();
  co_return 0;
}
"""
AWKWARD = PRELUDE + r"""Pause<int> text(const char*);
Task f() { co_await text("a\"b\\l|<&}\t갈"); co_return 0; }
"""


class Explain(ToolCase):
    def explain(self, source: str | bytes, form: str) -> str:
        self.write("in.cpp", source)
        return self.succeed(GALPI, "explain", f"--format={form}", "in.cpp", "--", *FLAGS)

    def coroutines(self, source: str | bytes) -> Any:
        return json.loads(self.explain(source, "json"))["coroutines"]

    def test_labels_say_what_they_await_save_and_lead_to(self) -> None:
        labels = self.coroutines(LOOP)[0]["labels"]
        self.assertEqual(
            [(label["line"], label["awaits"], [(item["name"], item["size"])
                                               for item in label["saved"]], label["next"])
             for label in labels],
            [(2, "initial_suspend()", [("initial_awaiter", 1)], [1, 2, 3]),
             (5, "co_await number(i)", [("total", 8), ("i", 4), ("awaiter1", 4)], [1, 2, 3]),
             (6, "co_await tick()", [("awaiter2", 4)], [3]),
             (8, "final_suspend()", [("final_awaiter", 1)], [])])

    def test_text_is_the_default(self) -> None:
        self.write("in.cpp", LOOP)
        text = self.succeed(GALPI, "explain", "in.cpp", "--", *FLAGS)
        self.assertTrue(text.startswith("in.cpp:2: f\n  frame: "))
        self.assertIn("  label 1, line 5: co_await number(i)\n    saves 16 bytes\n"
                      "      total: long, 8 bytes\n", text)

    def test_the_frame_size_is_what_the_lowered_program_allocates(self) -> None:
        source = PRELUDE + """
            void* operator new(std::size_t size) {
              std::printf("%zu\\n", size);
              return std::malloc(size);
            }
            Task a(char c, Obj& o) { short s = c; char big[99]; co_await Peek(o); say(big);
                                     co_return s; }
            struct S { int n; Task b() { Obj x[3]; co_await tick(); co_return n; } };
            template <class... T> Task c(T... all) { co_await tick(); co_return sizeof...(all); }
            int main() {
              Obj o; S s{};
              auto d = [&o, s]() -> Task { co_return s.n + co_await Peek(o); };
              (void)a(0, o); (void)s.b(); (void)c('a', 1.0, 2); (void)d();
            }
        """
        allocated = re.findall(r"^\d+$", self.run_lowered(source), re.MULTILINE)
        self.assertEqual([each["frame_size"] for each in self.coroutines(source)],
                         [int(size) for size in allocated])

    def test_source_text_is_escaped(self) -> None:
        awaits = re.findall(r"co_await text\(.*\)", AWKWARD)[0]
        self.assertEqual(self.coroutines(AWKWARD)[0]["labels"][1]["awaits"], awaits)
        self.assertIn(r'''[label="label 1, line 3\nco_await text(\"a\\\"b\\\\l|<&amp;}\\t갈\")\n''',
                      self.explain(AWKWARD, "dot"))

    def test_text_in_another_encoding_gives_valid_json(self) -> None:
        source = AWKWARD.replace("갈", "é").encode("latin-1")
        self.assertIn("\ufffd", self.coroutines(source)[0]["labels"][1]["awaits"])

    def test_dot_has_an_edge_for_each_transition(self) -> None:
        edges = re.findall(r"c0_(\d) -> c0_(\d)", self.explain(LOOP, "dot"))
        self.assertEqual(" ".join(a + b for a, b in edges), "01 02 03 11 12 13 23")

    def test_a_refusal_is_explained(self) -> None:
        found = self.coroutines(PRELUDE + "template <class T> Task f(T) { co_return 0; }")
        self.assertIn("never instantiates", found[0]["refusal"])

    def test_members_lie_inside_the_frame_and_never_overlap_at_a_label(self) -> None:
        coroutine = self.coroutines(LOOP)[0]
        for label in coroutine["labels"]:
            end = 0
            for item in sorted(coroutine["bookkeeping"] + coroutine["always_saved"]
                               + label["saved"], key=lambda item: item["offset"]):
                self.assertGreaterEqual(item["offset"], end, item)
                end = item["offset"] + item["size"]
            self.assertLessEqual(end, coroutine["frame_size"])

    def test_function_picks_by_a_plain_or_a_qualified_name(self) -> None:
        self.write("in.cpp", PRELUDE + """
            namespace net { template <class T> struct Pool { Task take() { co_return 0; } }; }
            template <class T> Task take(T) { co_return 0; }
            Task other() { (void)net::Pool<int>().take(); (void)take(1); co_return 0; }""")
        member = "net::Pool<int>::take"
        for name, expected in (("take", [member, "take<int>"]), ("Pool::take", [member]),
                               (member, [member]), ("take<int>", ["take<int>"])):
            text = self.succeed(GALPI, "explain", "--format=outline", f"--function={name}",
                                "in.cpp", "--", *FLAGS)
            self.assertEqual(re.findall(r"^// in.cpp:\d+: (.*)", text, re.MULTILINE), expected)
        result = self.call(GALPI, "explain", "--function=othre", "in.cpp", "--", *FLAGS)
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn("no coroutine is named 'othre'; nearest: 'other'", result.stderr)

    def test_the_manual_shows_the_real_outline(self) -> None:
        root = CORPUS.parents[2]
        text = self.succeed(GALPI, "explain", "--format=outline", "--function=post_item",
                            root / "examples/post_item.cpp", "--", f"-I{root / 'include'}")
        self.assertIn(text.replace(f"{root}/", ""), (root / "docs/explain.md").read_text())

    def test_a_frame_over_the_budget_fails_and_names_what_is_largest(self) -> None:
        source = LOOP + "Task big() {\n char buffer[4096];\n co_await tick();\n" \
                        " say(buffer); co_return 0; }"
        size = self.coroutines(source)[1]["frame_size"]
        self.succeed(GALPI, "explain", f"--max-frame-size={size}", "in.cpp", "--", *FLAGS)
        result = self.call(GALPI, "explain", f"--max-frame-size={size - 1}", "-o", "out.txt",
                           "in.cpp", "--", *FLAGS)
        self.assertEqual((result.returncode, result.stderr.splitlines()), (1, [
            f"in.cpp:9:6: error: the frame of 'big' takes {size} bytes, over the budget of "
            f"{size - 1} [--max-frame-size]",
            "in.cpp:11: note: 'buffer' (char[4096]) takes 4096 bytes, and is saved across "
            "'co_await tick()'"]))
        self.assertIn("in.cpp:9: big", (self.folder / "out.txt").read_text())

    def test_a_project_has_each_coroutine_of_a_header_once(self) -> None:
        self.write("lib/shared.hpp", PRELUDE + """inline Task plain() { co_return 0; }
            template <class T> Task generic(T) { co_return 0; }""")
        self.write("a.cpp", '#include "lib/shared.hpp"\nTask a() { co_return 0; }')
        self.write("b/b.cpp", '#include "../lib/shared.hpp"\nauto b() { return generic(1); }')
        self.write("compile_commands.json", json.dumps([
            {"directory": str(self.folder), "file": file,
             "arguments": ["clang++-19", *FLAGS, "-c", file]} for file in ("a.cpp", "b/b.cpp")]))
        text = self.succeed(GALPI, "explain", "--format=json", "-p", ".", "--header-filter=shared")
        self.assertEqual([each["name"] for each in json.loads(text)["coroutines"]],
                         ["plain", "a", "generic<int>"])

    def test_an_input_is_never_overwritten(self) -> None:
        path = self.write("in.cpp", LOOP)
        result = self.call(GALPI, "explain", "-o", "./in.cpp", "in.cpp", "--", *FLAGS)
        self.assertEqual((result.returncode, path.read_text()), (2, LOOP))
        self.assertIn("is an input", result.stderr)

    def test_an_option_of_run_is_refused_without_it(self) -> None:
        result = self.call(GALPI, "explain", "--arg=x", self.write("in.cpp", LOOP), "--", *FLAGS)
        self.assertEqual(result.returncode, 2)
        self.assertIn("--arg needs --run", result.stderr)

    def test_the_outputs_extension_chooses_the_format(self):
        self.write("in.cpp", PRELUDE + "Task f() { co_return 1; }")
        self.write("compile_commands.json", json.dumps([
            {"directory": str(self.folder), "file": "in.cpp",
             "arguments": ["clang++-19", *FLAGS, "-c", "in.cpp"]}]))
        for name, start in (("a.html", "<!doctype html"), ("a.json", "{"), ("a.dot", "digraph")):
            self.succeed(GALPI, "explain", "-p", "compile_commands.json", "-o", name)
            self.assertTrue((self.folder / name).read_text().lower().startswith(start), name)


if __name__ == "__main__":
    unittest.main()

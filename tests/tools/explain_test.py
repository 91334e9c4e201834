"""`galpi explain` in its three formats."""

import json
import re
import unittest
from typing import Any

from differential import FLAGS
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


if __name__ == "__main__":
    unittest.main()

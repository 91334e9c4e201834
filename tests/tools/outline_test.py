"""`galpi explain --format=outline`: the machine as it is taught."""

import re
import textwrap
import unittest

import generate
from differential import FLAGS
from tool_case import GALPI, PRELUDE, ToolCase


class Outlines(ToolCase):
    def outline(self, source, *options):
        return self.succeed(GALPI, "explain", "--format=outline", *options,
                            self.write("in.cpp", source).name, "--", *FLAGS)

    def assert_outline(self, source, members, cases):
        text = self.outline(PRELUDE + textwrap.dedent(source), "--function=f")
        self.assertIn("// An outline", text)
        frame, switch = re.search(r"(?s)struct Frame \{\n(.*?)\n\};\nswitch .*?\n(.*)\n\}\n",
                                  text).groups()
        self.assertEqual([line.strip() for line in frame.splitlines()],
                         ["int label = 0;", *members])
        self.assertEqual(textwrap.dedent(switch), textwrap.dedent(cases).strip("\n"))

    def test_types_are_as_written_and_only_what_is_saved_is_a_member(self):
        self.assert_outline("""
            using Count = int;
            Task f(const Obj& given) {
              Count first = co_await number(1);  // Beside.
              int brief = note(2);
              // Above.
              auto second = co_await object(brief);
              co_return co_await Peek(second) + first;
            }
        """, ["const Obj& given;", "Count first;", "auto second;  // Obj"], """
            case 0:
              await(number(1)); label = 1; return;
            case 1:
              first = result;  // Beside.
              int brief = note(2);
              // Above.
              await(object(brief)); label = 2; return;
            case 2:
              second = result;
              await(Peek(second)); label = 3; return;
            case 3:
              finish(result + first); label = 4; return;
        """)

    def test_an_expression_is_split_where_it_suspends(self):
        self.assert_outline("""
            Task f(int n) {
              n = add(note(1), co_await number(2));
              if (n > 0 && co_await number(3)) co_yield 4;
              co_return co_await (n ? Peek(Obj(1)) : Peek(Obj(2)));
            }
        """, ["int n;", "int value1;", "bool condition1;"], """
            case 0:
              value1 = note(1);
              await(number(2)); label = 1; return;
            case 1:
              n = add(value1, result);
              condition1 = n > 0;
              if (condition1) {
                await(number(3)); label = 2; return;
            case 2:
              }
              if (condition1 && result) {
                yield(4); label = 3; return;
            case 3:
              }
              await((n ? Peek(Obj(1)) : Peek(Obj(2)))); label = 4; return;
            case 4:
              finish(result); label = 5; return;
        """)

    def test_loops_and_handlers_keep_their_shape(self):
        self.assert_outline("""
            Task f(int (&all)[2]) {
              for (int each : all) {
                try {
                  while (co_await number(each)) {
                    if (each == 1) co_return 1;
                  }
                } catch (const Failure&) {
                  break;
                }
              }
              co_return 0;
            }
        """, ["int (&all)[2];", "auto position1;  // for a range-based loop",
              "auto end1;  // for a range-based loop", "int each;"], """
            case 0:
              for (int each : all) {
                try {
                  for (;;) {
                    await(number(each)); label = 1; return;
            case 1:
                    if (!result) break;
                    if (each == 1) { finish(1); label = 2; return; }
                  }
                } catch (const Failure&) {
                  break;
                }
              }
              finish(0); label = 2; return;
        """)

    def test_its_own_words_give_way_to_the_users(self):
        text = self.outline(PRELUDE + """
            Task f(int label) { int result = co_await number(label); co_return result; }
        """)
        self.assertIn("int result = result_;", text)
        self.assertIn("await(number(label)); label_ = 1; return;", text)

    def test_every_label_of_a_generated_program_has_one_case_and_one_way_in(self):
        outlines = self.outline(generate.program(range(30))).split("struct Frame {")[1:]
        self.assertGreater(len(outlines), 30)
        for text in outlines:
            cases = [int(n) for n in re.findall(r"^  case (\d+):", text, re.MULTILINE)]
            stored = {int(n) for n in re.findall(r"label = (\d+); return;", text)}
            self.assertEqual(cases, list(range(len(cases))), text)
            self.assertEqual(stored, set(range(1, len(cases) + 1)), text)
            self.assertEqual(text.count("{") + 1, text.count("}"), text)


if __name__ == "__main__":
    unittest.main()

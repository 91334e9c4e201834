"""What lowered coroutines promise beyond behaving as the originals do."""

import re
import unittest

from differential import CLANG, FLAGS, GCC
from tool_case import GALPI, PRELUDE, ToolCase


class Machines(ToolCase):
    def test_handing_over_does_not_grow_the_stack(self) -> None:
        source = PRELUDE + """
            Task leaf() { co_return 1; }
            Task deep(int n) { co_return n == 0 ? 0 : 1 + co_await deep(n - 1); }
            Task f() {
              int sum = 0;
              for (int i = 0; i < 300000; ++i) sum += co_await leaf();
              co_return sum + co_await deep(300000);
            }
            int main() { f().handle.resume(); }
        """
        for compiler in (CLANG, GCC):
            self.assertIn("return 600000\n", self.run_lowered(source, *compiler, "-O0")[-100:])

    def test_locals_that_are_never_alive_together_share_storage(self) -> None:
        source = PRELUDE + """
            void* operator new(std::size_t size) {
              std::printf("%zu\\n", size);
              return std::malloc(size);
            }
            Task before() { { char a[1000] = ""; say(a); } co_await tick(); co_return 0; }
            Task apart() {
              { char a[1000] = ""; co_await tick(); say(a); }
              { char b[1000] = ""; co_await tick(); say(b); }
              co_return 0;
            }
            int main() { (void)before(); (void)apart(); }
        """
        sizes = re.findall(r"^\d+$", self.run_lowered(source, *GCC), re.MULTILINE)
        self.assertEqual(sizes, ["56", "1056"])

    def test_lowered_and_native_coroutines_await_each_other(self) -> None:
        self.write("native.hpp", PRELUDE + """
            Task lowered(int n);
            inline Task native(int n) { Task inner = lowered(n - 1); co_return co_await inner; }
        """)
        source = """#include "native.hpp"
            Task lowered(int n) { co_return n == 0 ? co_await number(5) : co_await native(n); }
            int main() { drive([] { return native(3); }); }
        """
        expected = self.run_program(source)
        for compiler in (CLANG, GCC):
            self.assertEqual(self.run_lowered(source, *compiler, "-O2", "-flto"), expected)

    def test_an_exception_from_the_first_run_frees_the_frame_once(self) -> None:
        source = PRELUDE + """
            struct Eager {
              struct promise_type {
                promise_type() {}
                ~promise_type() { say("promise gone"); }
                Eager get_return_object() {
                  return {std::coroutine_handle<promise_type>::from_promise(*this)};
                }
                std::suspend_never initial_suspend() { return {}; }
                std::suspend_always final_suspend() noexcept { return {}; }
                void return_void() {}
                void unhandled_exception() { throw; }
              };
              ~Eager() { handle.destroy(); }
              std::coroutine_handle<> handle;
            };
            Eager f(Obj) { Obj local(2); throw 1; co_return; }
            int main() { try { f(1); } catch (int) { say("caught"); } }
        """
        expected = self.run_program(source)
        for compiler in (CLANG, GCC):
            self.assertEqual(self.run_lowered(source, *compiler, "-fsanitize=address"), expected)


class Cxx23(ToolCase):
    def assert_unchanged(self, source: str) -> None:
        self.succeed(GALPI, "lower", "--strict", self.write("in.cpp", PRELUDE + source), "-o",
                     "out.cpp", "--", *FLAGS, "-std=c++23")
        outputs = []
        for name in ("in.cpp", "out.cpp"):
            self.succeed(*CLANG, *FLAGS, "-std=c++23", "-fsanitize=address", name, "-o", "run")
            outputs.append(self.succeed("./run"))
        self.assertEqual(outputs[1], outputs[0])

    def test_a_label_may_end_a_block(self) -> None:
        self.assert_unchanged("""
            Task f() {
              for (int i = 0; i < 2; ++i) {
                Obj held(i);
                if (co_await number(i)) goto next;
                switch (i) { case 0: co_await tick(); default: }
              next:
              }
              co_return 0;
            }
            int main() { drive(f); }
        """)

    def test_members_and_hooks_may_have_this_parameters(self) -> None:
        self.assert_unchanged("""
            struct Job {
              struct promise_type {
                Job get_return_object(this promise_type&) { return {}; }
                std::suspend_never initial_suspend(this auto&) { return {}; }
                std::suspend_never final_suspend(this auto&) noexcept { return {}; }
                Pause<int> await_transform(this auto& self, int n) { return n + self.base; }
                void return_value(this auto& self, int n) { note(n + self.base); }
                void unhandled_exception() {}
                int base = 1;
              };
            };
            struct Owner {
              Job work(this Owner self, int n) { co_return co_await n + self.held.get(); }
              Obj held;
            };
            int main() { Owner{4}.work(2); waiting.resume(); }
        """)

    def test_a_lambda_that_takes_itself_by_value_reads_the_copy_in_its_frame(self) -> None:
        self.assert_unchanged("""
            int main() {
              int outside = 5;
              drive([&] {
                return [&outside, kept = Obj(1), left = 2](this auto self) -> Task {
                  co_await tick(outside);
                  auto later = [&] { return kept.get(); };
                  if (left-- == 0) co_return later();
                  Task again = self();
                  co_return co_await again;
                }();
              });
            }
        """)


class OtherCompilers(ToolCase):
    """Output that was lowered with no compiler named, and meets another than Clang."""

    def test_another_arm_of_an_if_gets_the_body_as_it_was_written(self) -> None:
        source = PRELUDE + """
            Task f() {
              int n = 0;
            #if defined(FIRST)
              n = 1;
            #elif defined(__clang__)
              n = 2;
            #  ifdef INNER
              n += 10;
            #  endif
            #endif
            #ifndef FIRST  // With no #else.
              n += 100;
            #endif
              co_return co_await number(n) + __LINE__;
            }
            int main() { drive(f); note(__LINE__); }
        """
        lowered = self.lower(source, "--strict", "--line-directives").stdout
        for compiler in (CLANG, GCC, [*CLANG, "-DFIRST"], [*CLANG, "-DINNER"]):
            self.assertEqual(self.run_program(lowered, *compiler),
                             self.run_program(source, *compiler))
        compiled = self.succeed(*CLANG, *FLAGS, "-E", self.write("out.cpp", lowered))
        self.assertNotIn("co_return", compiled)

    def test_a_header_still_finds_the_files_that_it_tests_for(self) -> None:
        self.write("inc/beside.hpp", "")
        self.write("inc/f.hpp", PRELUDE + """inline Task f() {
            #if __has_include("beside.hpp")
              co_return 1;
            #else
              co_return 2;
            #endif
            }
        """)
        lowered = self.lower('#include "inc/f.hpp"\nint main() { drive(f); }', "--strict",
                             "--header-filter=/inc/").stdout
        self.assertIn("return 1", self.run_program(lowered))

    def test_a_loop_whose_step_waits_may_be_the_last_thing_in_a_file(self) -> None:
        self.assertIn("return 2", self.run_lowered(PRELUDE + """
            Task f() { int i = 0; for (; i < 2; i += co_await number(1)) {} co_return i; }
            int main() { drive(f); }
        """))

    def test_a_destructor_that_only_this_compiler_sees_is_not_left_out(self) -> None:
        lowered = self.lower(PRELUDE + """
            struct Local {
              Local() {}
            #ifndef __clang__
              ~Local() { say("gone"); }
            #endif
            };
            Task f() { Local local; co_return co_await number(1); }
        """).stdout
        result = self.call(*GCC, *FLAGS, "-fsyntax-only", self.write("out.cpp", lowered))
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("is_trivially_destructible", result.stderr)


class Debugging(ToolCase):
    SOURCE = PRELUDE + """Task count(int limit, int unused) {
        int total = 40;
        const int& alias = total;
        try {
          Obj held(1);
          co_await tick();
          total += limit;
          if (total > 0) goto out;
        } catch (const Failure&) {
        }
        total = 0;
      out:
        total += co_await number(alias);
        co_return total;
      }
      int main() { run_for([] { return count(2, 7); }, -1, -1); }
    """

    def test_a_breakpoint_stops_once_on_each_line_that_runs_and_has_the_variables(self) -> None:
        self.write("out.cpp", self.lower(self.SOURCE, "--line-directives").stdout)
        self.write("commands", "".join(
            f'dprintf in.cpp:{line},"stop {line}: %d %d\\n",limit,unused\n'
            for line in (3, 4, 6, 7, 8, 9, 12, 14, 15))
            + 'dprintf in.cpp:15,"total %d %d\\n",total,*alias\nrun >/dev/null\n')
        for compiler in (CLANG, GCC):
            self.succeed(*compiler, *FLAGS, "-g", "out.cpp", "-o", "run")
            printed = self.succeed("gdb", "-q", "-nx", "-batch", "-x", "commands", "./run")
            self.assertEqual(re.findall(r"^(?:stop|total) .*", printed, re.MULTILINE),
                             [f"stop {line}: 2 7" for line in (3, 4, 6, 7, 8, 9, 14, 15)]
                             + ["total 84 84"])

    def test_a_member_function_stops_at_its_first_line_and_has_its_object(self) -> None:
        self.write("out.cpp", self.lower(PRELUDE + """struct Store {
            Task price() {
              co_return co_await number(calls);
            }
            int calls = 5;
          };
          int main() { Store store; run_for([&] { return store.price(); }, -1, -1); }
        """, "--line-directives").stdout)
        self.succeed(*CLANG, *FLAGS, "-g", "out.cpp", "-o", "run")
        printed = self.succeed("gdb", "-q", "-nx", "-batch", "-ex", "break Store::price", "-ex",
                               'dprintf in.cpp:4,"calls %d\\n",self->calls', "-ex", "run", "-ex",
                               "continue", "./run")
        self.assertRegex(printed, r"Breakpoint 1, Store::price .* at .*in.cpp:3")
        self.assertIn("calls 5", printed)


if __name__ == "__main__":
    unittest.main()

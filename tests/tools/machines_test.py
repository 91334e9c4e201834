"""What lowered coroutines promise beyond behaving as the originals do."""

import re
import unittest

from differential import CLANG, GCC
from tool_case import PRELUDE, ToolCase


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


if __name__ == "__main__":
    unittest.main()

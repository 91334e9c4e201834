"""What the tests of `galpi compile` share: a small coroutine type, and a build of one source."""

from pathlib import Path

from tool_case import GALPI, Result, ToolCase

GCC = "g++-12"
CLANG = "clang++-19"
JOB = """#ifndef JOB_HPP
#define JOB_HPP
#include <coroutine>
extern "C" int printf(const char*, ...);
struct Job {
  struct promise_type {
    Job get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
#endif
"""


def printing(expression: str, before: str = "") -> str:
    """A program whose coroutine prints a number. Lowering writes the macro SHOW out."""
    return f"""#include "job.hpp"
{before}
#define SHOW(value) co_await std::suspend_never(), printf("%d", static_cast<int>(value))
Job show() {{ SHOW({expression}); }}
int main() {{ show(); }}
"""


class BuildCase(ToolCase):
    def setUp(self) -> None:
        super().setUp()
        self.write("job.hpp", JOB)

    def compile(self, *command: str | Path, options: tuple[str, ...] = ("--strict",),
                source: str = "app.cpp") -> Result:
        return self.call(GALPI, "compile", *options, "--", *command, "-o", "app.o", "-c", source)

    def output_of(self, compiled: Result, *more_objects: str) -> str:
        self.assertEqual(compiled.returncode, 0, compiled.stderr)
        self.succeed(GCC, "app.o", *more_objects, "-o", "app")
        return self.succeed("./app")

    def lowered(self) -> str:
        return (self.folder / "app.o.lowered.cpp").read_text()

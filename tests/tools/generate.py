#!/usr/bin/env python3
"""Writes random coroutines that log each construction, destruction and evaluation.

A program depends only on its seed and its standard. It has no behaviour that C++ leaves open,
except the order of the operands of an expression that suspends, where lowering follows Clang.
"""

import argparse
import random
from collections.abc import Callable
from dataclasses import dataclass, replace

Maker = Callable[[], str]

HELPERS = """#include "generated.hpp"
Task child(Obj a, const Obj& b) { co_return a.get() + co_await Peek(b); }
"""


@dataclass(frozen=True)
class Scope:
    """What the code at one place may name and do."""

    numbers: tuple[str, ...] = ("p",)
    objects: tuple[str, ...] = ("q",)
    labels: tuple[str, ...] = ()
    in_loop: bool = False
    in_switch: bool = False
    may_await: bool = True


@dataclass
class Writer:
    """Writes one coroutine."""

    chance: random.Random
    standard: int
    serial: int = 0
    budget: int = 14

    def pick(self, *makers: Maker) -> str:
        return self.chance.choice(makers)()

    def name(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}{self.serial}"

    def literal(self) -> str:
        return str(self.chance.randrange(20))

    def number(self, scope: Scope, depth: int) -> str:
        """An int. Operands in no fixed order both have effects only if one of them suspends."""
        if depth <= 0:
            return self.pick(self.literal, lambda: self.chance.choice(scope.numbers),
                             lambda: f"note({self.literal()})")

        def n() -> str:
            return self.number(scope, depth - 1)

        def o() -> str:
            return self.object(scope, depth - 1)

        def wait() -> str:
            return f"co_await number({n()})"

        makers: list[Maker] = [
            lambda: f"note({n()})",
            lambda: f"({n()} {self.chance.choice(['&&', '||'])} {n()})",
            lambda: f"({n()} % 2 ? {n()} : {n()})",
            lambda: f"({self.chance.choice([n, o])()}, {n()})",
            lambda: f"{o()}.plus({n()})",
            lambda: f"same({o()}).get()",
            lambda: f"COUNTED({n()})",
        ]
        if scope.may_await:
            makers += [
                wait,
                wait,
                lambda: f"co_await Peek({o()})",
                lambda: f"co_await ByCompiler({n()})",
                lambda: f"(co_yield {o()})",
                lambda: f"co_await ({n()} % 2 ? number({n()}) : number({n()}))",
                lambda: f"(({n()} {self.chance.choice('+^')} {wait()}) % 50)",
                lambda: f"(({wait()} + {n()}) % 50)",
                lambda: f"add({n()}, {wait()})",
                lambda: f"add({wait()}, {n()})",
                lambda: f"by_reference({o()}, {wait()})",
                lambda: f"by_value({o()}, {wait()})",
                lambda: f"by_value(co_await object({n()}), {n()})",
                lambda: f"co_await child({o()}, {o()})",
                lambda: f"Two{{{o()}, {wait()}}}.second",
                lambda: f"[v = {wait()}] {{ return ::note(v); }}()",
            ]
        return self.pick(*makers)

    def object(self, scope: Scope, depth: int) -> str:
        if depth <= 0:
            return self.pick(lambda: f"Obj({self.literal()})",
                             lambda: self.chance.choice(scope.objects))

        def n() -> str:
            return self.number(scope, depth - 1)

        def o() -> str:
            return self.object(scope, depth - 1)

        makers: list[Maker] = [
            lambda: f"Obj{{{n()}}}",
            lambda: f"({n()} % 2 ? {o()} : {o()})",
            lambda: self.object(scope, 0),
        ]
        if scope.may_await:
            makers += [lambda: f"(co_await object({n()}))",
                       lambda: f"combine({o()}, co_await object({n()}))"]
        return self.pick(*makers)

    def declaration(self, scope: Scope) -> tuple[str, Scope]:
        n = self.number(scope, self.chance.randrange(3))
        o = self.object(scope, self.chance.randrange(3))
        v = self.name("v")
        forms = [
            (f"int {v} = {n};", (v,), ()),
            (f"int {v}a = {n}, {v}b = {v}a + 1;", (f"{v}a", f"{v}b"), ()),
            (f"int& {v} = {self.chance.choice(scope.numbers)};", (v,), ()),
            (f"Obj {v}{{{n}}};", (), (v,)),
            (f"auto {v} = {o};", (), (v,)),
            (f"const Obj& {v} = Obj({n});", (), (v,)),
            (f"Obj {v}[2] = {{{o}, {n}}};", (), (f"{v}[0]", f"{v}[1]")),
            (f"Two {v}{{{o}, {n}}};", (f"{v}.second",), (f"{v}.first",)),
            (f"auto [{v}a, {v}b] = Two{{{o}, {n}}};", (f"{v}b",), (f"{v}a",)),
            (f"Guard {v} = [&]() noexcept {{ show({self.chance.choice(scope.numbers)}); }};",
             (), ()),
            (f"auto {v} = [&, c = Obj({self.literal()})]() -> const Obj& "
             f"{{ note({self.chance.choice(scope.numbers)}); return c; }};", (), (f"{v}()",)),
        ]
        text, numbers, objects = self.chance.choice(forms)
        return text, replace(scope, numbers=scope.numbers + numbers,
                             objects=scope.objects + objects)

    def block(self, scope: Scope, depth: int) -> str:
        lines = []
        for _ in range(self.chance.randint(1, 4)):
            self.budget -= 1
            if self.chance.random() < 0.35:
                line, scope = self.declaration(scope)
            else:
                line = self.statement(scope, depth if self.budget > 0 else 0)
            lines.append(line)
        return "{\n" + "\n".join(lines) + "\n}"

    def jump(self, scope: Scope) -> str:
        jumps = [f"co_return {self.number(scope, 1)};"]
        jumps += [f"goto {label};" for label in scope.labels]
        jumps += ["break;"] * (2 if scope.in_loop or scope.in_switch else 0)
        jumps += ["continue;"] * (2 if scope.in_loop else 0)
        return f"if ({self.number(scope, 1)} % 3 == 0) {self.chance.choice(jumps)}"

    def loop(self, scope: Scope, depth: int) -> str:
        i = self.name("i")
        inner = replace(scope, in_loop=True)
        test = self.number(scope, 2)
        step = self.number(scope, 1)
        body = self.block(inner, depth - 1)
        # C++23 keeps a range's temporaries alive. Clang 19 can leak some when others throw.
        kept = "co_await Peek(Obj(4))" if scope.may_await else "Obj(4)"
        return self.chance.choice([
            f"for (int {i} = 0; {i} < 2 && {test} + 1; ++{i}, {step}) {body}",
            f"for (int {i} = 0; Obj {i}c = {i} < 2; {i} += ({step}, 1)) {body}",
            f"{{ int {i} = 0; while (++{i} < 3 && {test}) {body} }}",
            f"{{ int {i} = 0; do {body} while (++{i} < 2 && {test}); }}",
            f"{{ int {i} = 0; while (Obj {i}c = ++{i} < 3 ? ({step}, 1) : 0) {body} }}",
            f"{{\n#pragma GCC unroll 2\nfor (int {i} = 0; {i} < 2; ++{i}) {body} }}",
            f"for (Obj {i} : Row{{{{{step}, 2}}}}) {body}" if self.standard < 23 else
            f"for (Obj {i} : ({kept}, same_row(Row{{{{1, 2}}}}))) {body}",
            f"{{ int {i} = 0; {i}_top: Obj {i}o({i}); {self.block(scope, depth - 1)} "
            f"if (++{i} < 2) goto {i}_top; }}",
        ])

    def inner_coroutine(self, scope: Scope, depth: int) -> str:
        """A lambda that is a coroutine, and a wait for it."""
        name = self.name("inner")
        result = self.chance.choice(["Task", "Hooked"])
        inner = Scope(numbers=scope.numbers + (f"{name}n",), objects=scope.objects + (f"{name}c",))
        head = f"[&, {name}c = Obj({self.literal()})]"
        tail = (f"int {name}n) -> {result} {{\n{self.block(inner, depth - 1)}\n"
                f"co_return {name}c.get();\n}}")
        argument = self.number(scope, 1)
        if self.standard >= 23:  # The closure is gone before the body runs.
            return (f"{{ auto {name} = {head}(this auto, {tail}({self.literal()});\n"
                    f"note(co_await {name}); }}")
        return f"{{ auto {name} = {head}({tail};\nnote(co_await {name}({argument})); }}"

    def statement(self, scope: Scope, depth: int) -> str:
        def n() -> str:
            return self.number(scope, self.chance.randint(1, 3))

        def block(inner: Scope = scope) -> str:
            return self.block(inner, depth - 1)

        def with_label() -> str:
            label = self.name("out")
            return f"{{ {block(replace(scope, labels=scope.labels + (label,)))} {label}:; }}"

        def by_compiler() -> str:
            """Prints the same on every compiler, if each gets its own arm."""
            both = block()
            return (f"{{\n#ifdef __clang__\n{both} note(compiler - 1);\n"
                    f"#else\n{both} note(compiler - 2);\n#endif\n}}")

        def switch() -> str:
            inner = replace(scope, in_switch=True)
            return (f"switch ({n()} % 3) {{ case 0: {block(inner)} case 1: {block(inner)} break; "
                    f"default: {block(inner)} }}")

        makers: list[Maker] = [
            lambda: f"note({n()});",
            lambda: f"{self.chance.choice(scope.numbers)} = {n()} % 50;",
            lambda: f"{self.chance.choice(scope.numbers)} ^= {n()};",
            lambda: f"(void){self.object(scope, 2)};",
            lambda: self.jump(scope),
        ]
        if depth > 0:
            handler = replace(scope, may_await=False)
            makers += [
                block,
                with_label,
                switch,
                by_compiler,
                lambda: ("{\n#pragma GCC diagnostic push\n"
                         f"{block()}\n#pragma GCC diagnostic pop\n}}"),
                lambda: self.loop(scope, depth),
                lambda: self.loop(scope, depth),
                lambda: f"if ({n()} % 2) {block()} else {block()}",
                lambda: f"if (Obj {self.name('c')} = {self.object(scope, 2)}) {block()}",
                lambda: f"try {block()} catch (const Failure&) {self.block(handler, 0)}",
            ]
            if scope.may_await:
                makers.append(lambda: self.inner_coroutine(scope, depth))
        return self.pick(*makers)


def coroutine(seed: int, standard: int) -> str:
    writer = Writer(random.Random(seed), standard)
    body = writer.block(Scope(), 3)
    rest = f"(int p, Obj q) {{\n{body}\nco_return p;\n}}\n"
    if seed % 3 != 2:
        return f"Task seed_{seed}{rest}"
    # In a template, a slot's type is worked out from an expression, which here may use `this`.
    return (f"template <class T> struct Owner{seed} {{\n"
            "int note(T n) { return ::note(n); }\nPause<T> number(T n) const { return n; }\n"
            f"Task run{rest}}};\n"
            f"Task seed_{seed}(int p, Obj q) {{\n"
            f"co_return co_await Owner{seed}<int>().run(p, q);\n}}\n")


def program(seeds: range, standard: int = 20) -> str:
    """One translation unit that drives the coroutine of each seed."""
    calls = "".join(f'run("== seed_{seed}", seed_{seed});\n' for seed in seeds)
    return (HELPERS + "".join(coroutine(seed, standard) for seed in seeds)
            + "void run(const char* name, Task (*start)(int, Obj)) {\n"
            + "say(name); drive([=] { return start(1, 2); });\n}\n"
            + f"int main() {{\n{calls}}}\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1)
    parser.add_argument("--standard", type=int, choices=[20, 23], default=20)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    print(program(seeds, arguments.standard), end="")

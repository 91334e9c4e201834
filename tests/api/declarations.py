"""The public declarations and the sample calls, as list_api finds them."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SAMPLES = Path(__file__).resolve().with_name("samples.hpp")

# The facts of facts.hpp in words: those that say what a type is for, and then the lesser ones.
USES = {
    "Is": "{call} returns {type}",
    "AwaitGives": "co_await {operand} gives {type}",
    "ForeignAwaitGives": "co_await {operand} gives {type} in any library's coroutine",
    "FlowOf": "{call} returns a flow of {type}",
    "SelectGives": "{call} returns a select case that gives {type}",
    "NativeMethod": "{call} returns a method for bind_natives",
}
ABILITIES = {
    "ConvertsTo": "{call} converts to {type}",
    "Operation": "{call} is an Operation",
    "Returnable": "{call} is a ReturnableOperation",
    "Movable": "{call} can be moved",
    "Copyable": "{call} can be copied",
}

USUAL_SPELLINGS = {
    "galpi::": "",
    "std::basic_string<char>": "std::string",
    "unsigned long": "std::size_t",
    "std::chrono::duration<long, std::ratio<1, 1000000000>>": "std::chrono::nanoseconds",
    "std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>": "Instant",
    "Task<void>": "Task<>",
    " &": "&",
    " *": "*",
}


@dataclass
class Sample:
    call: str
    facts: dict[str, str]  # The name of each that holds, and its type if it has one.

    def in_words(self, wordings: dict[str, str]) -> list[str]:
        operand = f"({self.call})" if " | " in self.call else self.call
        return [wording.format(call=self.call, operand=operand, type=self.facts[name])
                for name, wording in wordings.items() if name in self.facts]


@dataclass
class Declaration:
    id: str
    header: str
    first_line: int
    last_line: int
    scope: str
    name: str
    text: str  # As it is written, without its body.
    comment: str
    is_class: bool
    is_function: bool
    has_deduced_result: bool
    members: list["Declaration"]
    samples: list[Sample] = field(default_factory=list)

    @property
    def full_name(self) -> str:
        """As a user writes it after `using namespace galpi`."""
        name = self.name.removeprefix("<deduction guide for ").removesuffix(">")
        if nested := re.search(rf"class (\w+)<\w+>::{re.escape(name)}$", self.text):
            name = f"{nested[1]}::{name}"
        return f"{self.scope}::{name}".removeprefix("galpi").removeprefix("::")

    def on_one_line(self) -> str:
        text = re.sub(r"//.*|/\*[^*]*\*[^/]*?/|\[\[[^\]]*\]\]", "", self.text)
        return re.sub(r"\s+", " ", re.sub(r"\(\s+", "(", f"{self.scope}: {text}"))


def with_members(declarations: list[Declaration]) -> Iterator[Declaration]:
    for declaration in declarations:
        yield declaration
        yield from with_members(declaration.members)


def can_be_written(spelling: str, public_names: set[str]) -> bool:
    nested_names = re.findall(r"(?:galpi::[A-Z]\w*|>)::(\w+)", spelling)
    is_hidden = re.search(r"detail::|\((lambda|unnamed) ", spelling)
    return not is_hidden and public_names.issuperset(nested_names)


def visible_facts(spellings: list[str], public_names: set[str]) -> dict[str, str]:
    """Leaves out what a user cannot write. A type that has a public name needs no other fact."""
    facts = {}
    for spelling in spellings:
        if spelling != "void" and can_be_written(spelling, public_names):
            for canonical, usual in USUAL_SPELLINGS.items():
                spelling = spelling.replace(canonical, usual)
            name, _, argument = spelling.removeprefix("fact::").partition("<")
            facts[name] = argument.removesuffix(">")
    return {"Is": facts["Is"]} if "Is" in facts else facts


def read_api(list_api: str, include_dirs: list[str]) -> list[Declaration]:
    flags = ["-xc++", "-std=c++20", "-w", "-fparse-all-comments"]
    flags += [f"-I{path}" for path in include_dirs]
    run = subprocess.run([list_api, str(SAMPLES), *flags], stdout=subprocess.PIPE, check=False)
    if run.returncode != 0:
        raise SystemExit("a header is broken, or a sample call that used to compile no longer does")
    found = json.loads(run.stdout, strict=False)

    def convert(fields: dict[str, Any]) -> Declaration:
        fields["members"] = [convert(each) for each in fields["members"]]
        return Declaration(**fields)

    api = [convert(fields) for fields in found["declarations"]]
    public_names = {declaration.name for declaration in with_members(api)}
    for declaration in with_members(api):
        declaration.samples = [Sample(each["call"], visible_facts(each["facts"], public_names))
                               for each in found["samples"] if each["callee"] == declaration.id]
    return api

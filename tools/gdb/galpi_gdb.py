"""galpi's coroutines in gdb, from a live process or a core file. Load it with `source`.

It only reads memory, guided by the table in src/debug/gdb_layout.cpp. So it needs the program's
symbols, and debug information only for a frame's locals. Strings and vectors are libstdc++'s.
"""

import functools
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import gdb

WORD = 8
# A frame begins with its resume and destroy functions, and the promise follows.
PROMISE_OFFSET = 2 * WORD
NAME_KEY = "N5galpi6detail7TypeKey3TagINS_13CoroutineNameEEE"
MOST_CALLS_LISTED = 64
MOST_VARIANTS = 3
MOST_HOLDERS_APART = 32
DEEPEST_INDENT = 24
LABEL_FIELDS = ("__coro_index", "_Coro_resume_index")
NAMESPACES = re.compile(r"galpi::(detail::)?|\(anonymous namespace\)::")
# Bookkeeping and temporaries, as Clang and then GCC name them.
COMPILERS_OWN = re.compile(
    r"__\w+|(class|struct|union|PointerType)_\w*\d|_Coro_\w+|(Is|Fs|Aw\d+|T\d+|D\.\d+)(_\d+)+"
)


def read_number(address: int, size: int = WORD) -> int:
    return int.from_bytes(bytes(gdb.selected_inferior().read_memory(address, size)), "little")


def read_text(address: int, length: int = -1) -> str:
    pointer = gdb.Value(address).cast(gdb.lookup_type("char").pointer())
    return str(pointer.string("utf-8", "replace", length))


def read_layout() -> dict[str, int]:
    try:
        address = int(gdb.parse_and_eval("(unsigned long) &galpi_gdb_layout"))
    except gdb.error:
        raise gdb.GdbError("This program does not use galpi, or its symbols are stripped.")
    if not gdb.selected_inferior().threads():
        raise gdb.GdbError("There is no process or core file to look at.")
    process = read_number(read_number(address))
    if not process:
        raise gdb.GdbError("The program has not used galpi yet.")
    layout = {}
    address = read_number(address + WORD)
    while name := read_number(address):
        layout[read_text(name)] = read_number(address + WORD)
        address += 2 * WORD
    for roots in "jobless", "jobs":
        layout[f"roots.{roots}"] = process + layout[f"process.{roots}"]
    return layout


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    function: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass
class Coroutine:
    address: int
    kind: str = "coroutine"
    name: str | None = None
    dispatcher: str = ""
    launched_at: Place | None = None
    is_cancelled: bool = False
    cancel_reason: str = ""
    state: str = ""
    wait: str = ""
    holder: int = 0
    frames: list[int] = field(default_factory=list)  # Their promises, innermost first.
    stack: list[Place] = field(default_factory=list)
    children: list["Coroutine"] = field(default_factory=list)


class Reader:
    """Reads the job tree. A thread may have stopped in the middle of changing it."""

    def __init__(self) -> None:
        self.at = read_layout()
        self.all: dict[int, Coroutine] = {}
        self.place = functools.cache(self.read_place)
        self.class_of_table = functools.cache(self.read_class_of_table)
        self.names_in = functools.cache(self.read_context)

    def follow(self, address: int, member: str, size: int = WORD) -> int:
        return read_number(address + self.at[member], size)

    def ring(self, head: int, link: str) -> Iterator[int]:
        seen = set()
        node = read_number(head)
        while node and node not in seen:
            seen.add(node)
            yield node - self.at[link]
            node = self.follow(node, "link.next")

    @staticmethod
    def read_place(address: int) -> Place | None:
        if not address:
            return None
        file, function = read_text(read_number(address)), read_text(read_number(address + WORD))
        return Place(file, read_number(address + 2 * WORD, 4), function.split(" [")[0])

    @staticmethod
    def read_class_of_table(table: int) -> str:
        symbol = gdb.execute(f"info symbol {table}", to_string=True) or ""
        match = re.match(r"vtable for (.*?)( \+ \d+)? in section", symbol)
        return NAMESPACES.sub("", match[1]) if match else "an unknown class"

    def class_of(self, address: int) -> str:
        return self.class_of_table(read_number(address))

    def read_context(self, context: int) -> tuple[str | None, str]:
        """The coroutine's name, and its dispatcher's class."""
        entries = context + self.at["context.entries"]
        name = None
        begin, end = read_number(entries), read_number(entries + WORD)
        for entry in range(begin, end, self.at["entry.size"]):
            # The key is a type_info, whose second word is its mangled name.
            if read_text(read_number(self.follow(entry, "entry.key") + WORD)) == NAME_KEY:
                text = self.follow(entry, "entry.element") + self.at["name.text"]
                name = read_text(read_number(text), read_number(text + WORD))
        return name, self.class_of(self.follow(context, "context.executor"))

    def read_wait(self, coroutine: Coroutine) -> None:
        waiter = self.follow(coroutine.address, "coroutine.waiter")
        coroutine.wait = self.class_of(waiter)
        if coroutine.wait == "Semaphore::Acquire":
            semaphore = self.follow(waiter, "acquire.semaphore")
            if self.follow(semaphore, "semaphore.permits") == 1:
                coroutine.wait = "a mutex"
            coroutine.holder = self.follow(semaphore, "semaphore.holder")

    def read_stack(self, coroutine: Coroutine) -> None:
        frame = self.follow(coroutine.address, "coroutine.top")
        while frame and len(coroutine.frames) < MOST_CALLS_LISTED:
            if place := self.place(self.follow(frame, "frame.location")):
                coroutine.frames.append(frame)
                coroutine.stack.append(place)
            frame = self.follow(frame, "frame.link") & ~self.at["frame.link_flags"]

    def is_in_scope(self, address: int) -> bool:
        steps = self.at["step.enter_scope"], self.at["step.dispatch_scope"]
        return self.follow(address, "coroutine.step", 1) in steps

    def is_idle(self, address: int) -> bool:
        """The scope of a when_all that has ended, kept for the next."""
        return self.class_of(address) == "GroupScope" and not self.follow(address, "group.call")

    def read_body(self, coroutine: Coroutine) -> None:
        if self.follow(coroutine.address, "coroutine.wait", 1) & self.at["wait.parked"]:
            self.read_wait(coroutine)
        elif self.is_in_scope(coroutine.address):
            coroutine.state = "waits for a scope"
        else:
            coroutine.state = "is queued or running"
        self.read_stack(coroutine)

    def read_coroutine(self, coroutine: Coroutine) -> None:
        context = self.follow(coroutine.address, "coroutine.context")
        coroutine.name, coroutine.dispatcher = self.names_in(context)
        flags = self.follow(coroutine.address, "coroutine.flags", 1)
        coroutine.is_cancelled = flags & self.at["flag.cancelling"] != 0

    def read_cancel_reason(self, job: Coroutine) -> None:
        extras = self.follow(job.address, "job.extras")
        if reason := extras and self.follow(extras, "extras.cancel_reason"):
            text = reason + self.at["reason.text"]
            job.cancel_reason = read_text(read_number(text), read_number(text + WORD))

    def read_jobless(self, coroutine: Coroutine) -> None:
        coroutine.kind = "jobless coroutine"
        self.read_coroutine(coroutine)
        self.read_body(coroutine)
        if self.is_in_scope(coroutine.address):
            coroutine.children = self.unread([self.follow(coroutine.address, "coroutine.inner")])

    def read_job(self, job: Coroutine) -> None:
        job.launched_at = self.place(self.follow(job.address, "job.launched_at"))
        children = self.ring(job.address + self.at["job.children"], "job.link")
        job.children = self.unread(child for child in children if not self.is_idle(child))
        job_class = self.class_of(job.address)
        if job_class.startswith("BodilessJob"):
            job.kind = "CoroutineScope"
        elif job_class.startswith(("WithBody<ScopeJob", "GroupScope")):
            job.kind = "scope"
        state = self.follow(job.address, "job.state", 2)
        if state & self.at["state.completed"]:
            job.state = "is completing"
            return
        self.read_coroutine(job)
        self.read_cancel_reason(job)
        if state & self.at["state.body_done"]:
            job.state = "waits for its children"
        elif not state & self.at["state.started"]:
            job.state = "is lazy, and has not been started"
        elif job.kind != "CoroutineScope":
            self.read_body(job)

    def unread(self, addresses: Iterable[int]) -> list[Coroutine]:
        new = [Coroutine(address) for address in addresses if address not in self.all]
        self.all.update((coroutine.address, coroutine) for coroutine in new)
        return new

    def read_trees(self, roots: list[Coroutine], is_jobless: bool) -> list[Coroutine]:
        pending = [(root, is_jobless) for root in roots]
        while pending:
            coroutine, is_jobless = pending.pop()
            try:
                (self.read_jobless if is_jobless else self.read_job)(coroutine)
            except gdb.MemoryError as error:
                coroutine.state = f"cannot be read: {error}"
            pending += [(child, False) for child in coroutine.children]
        return roots

    def read_roots(self) -> list[Coroutine]:
        free_roots = self.ring(self.at["roots.jobless"], "free_root.link")
        jobless = self.unread([self.follow(root, "free_root.coroutine") for root in free_roots])
        self.read_trees(jobless, True)
        jobs = self.unread(self.ring(self.at["roots.jobs"], "job.link"))
        return jobless + self.read_trees(jobs, False)


class Outline:
    """The tree, depth first. Siblings that stand at the same place are one entry."""

    def __init__(self) -> None:
        reader = Reader()
        roots = reader.read_roots()
        self.all = reader.all
        holders = [self.all[each.holder] for each in self.all.values() if each.holder in self.all]
        # A deadlock is made of holders that wait for holders, so those come first.
        holders.sort(key=lambda holder: not holder.holder)
        in_order = dict.fromkeys(holder.address for holder in holders)
        self.apart = set(list(in_order)[:MOST_HOLDERS_APART])
        self.entries: list[tuple[int, list[Coroutine]]] = []
        self.numbers: dict[int, int] = {}
        pending = [(0, group) for group in reversed(self.fold(roots))]
        while pending:
            depth, group = pending.pop()
            self.entries.append((depth, group))
            self.numbers.update((member.address, len(self.entries)) for member in group)
            children = [child for member in group for child in member.children]
            pending += [(depth + 1, each) for each in reversed(self.fold(children))]

    def fold(self, siblings: list[Coroutine]) -> list[list[Coroutine]]:
        groups: dict[object, list[Coroutine]] = {}
        for each in siblings:
            key = each.kind, each.state, each.is_cancelled, each.dispatcher, each.launched_at
            groups.setdefault(
                each.address if each.address in self.apart else (key, *each.stack), []
            ).append(each)
        return list(groups.values())

    def wait_text(self, coroutine: Coroutine) -> str:
        text = f"waits for {coroutine.wait}"
        if holder := self.all.get(coroutine.holder):
            name = "" if holder.name is None else f" {quoted(holder.name)}"
            return f"{text}, held by #{self.numbers[holder.address]}{name}"
        return f"{text}, taken by a coroutine or scope that has ended" if coroutine.holder else text

    def lines(self) -> Iterator[str]:
        for number, (depth, group) in enumerate(self.entries, 1):
            indent = "  " * min(depth, DEEPEST_INDENT)
            first = group[0]
            waits = list(dict.fromkeys(self.wait_text(each) for each in group if each.wait))
            details = [first.state] if first.state else waits[:MOST_VARIANTS]
            if len(waits) > MOST_VARIANTS:
                details.append("and other waits")
            details += [f"at {place} in {place.function}" for place in first.stack]
            if len(first.stack) == MOST_CALLS_LISTED:
                details.append("and perhaps more calls")
            yield f"{indent}#{number} {heading(group)}"
            yield from (f"{indent}    {line}" for line in details)


def quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=not gdb.host_charset().upper().startswith("UTF"))


def heading(group: list[Coroutine]) -> str:
    first = group[0]
    names = list(dict.fromkeys(quoted(each.name) for each in group if each.name is not None))
    reasons = list(
        dict.fromkeys(quoted(each.cancel_reason) for each in group if each.cancel_reason)
    )
    parts = [
        f"{len(group)} x " if len(group) > 1 else "",
        first.kind,
        " " + ", ".join(names[:MOST_VARIANTS]) if names else "",
        " and others" if len(names) > MOST_VARIANTS else "",
        f" on {first.dispatcher}" if first.dispatcher else "",
        f", from {first.launched_at}" if first.launched_at else "",
        ", cancelled" if first.is_cancelled else "",
        ": " + ", ".join(reasons[:MOST_VARIANTS]) if reasons else "",
        " and others" if len(reasons) > MOST_VARIANTS else "",
    ]
    return "".join(parts)


def typed_frame(promise: int) -> Any:
    """The whole frame, as the debug information of its resume function has it, or None."""
    address = promise - PROMISE_OFFSET
    block: Any = gdb.block_for_pc(read_number(address))
    while block and not block.is_static:
        for symbol in block:
            if symbol.name == "__coro_frame":  # Clang's
                return gdb.Value(address).cast(symbol.type.pointer()).dereference()
            if symbol.name == "frame_ptr":  # GCC's
                return gdb.Value(address).cast(symbol.type).dereference()
        block = block.superblock
    return None


def value_text(value: gdb.Value) -> str:
    try:
        return value.format_string(max_depth=2)
    except gdb.error as error:  # A local that has not been made yet can point anywhere.
        return f"<{error}>"


def frame_lines(promise: int) -> Iterator[str]:
    frame = typed_frame(promise)
    if frame is None:
        yield "the debug information does not describe this frame"
        return
    for member in frame.type.fields():
        if member.name in LABEL_FIELDS:
            yield f"label = {int(frame[member])}"
    for member in frame.type.fields():
        if member.name and not COMPILERS_OWN.fullmatch(member.name):
            yield f"{member.name} = {value_text(frame[member])}"


class GalpiCommand(gdb.Command):
    """Look at galpi's coroutines."""

    def __init__(self) -> None:
        super().__init__("galpi", gdb.COMMAND_STACK, gdb.COMPLETE_NONE, True)


class DumpCommand(gdb.Command):
    """Print the job tree, with what each coroutine waits for and its suspended calls.
    Usage: galpi dump"""

    def __init__(self) -> None:
        super().__init__("galpi dump", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError("Usage: galpi dump")
        gdb.write("\n".join(Outline().lines()) or "no coroutines")
        gdb.write("\n")


class LocalsCommand(gdb.Command):
    """Print the label and the saved locals of each of a coroutine's frames.
    Usage: galpi locals NUMBER
    NUMBER is from `galpi dump`. Of an entry with a count, it shows the first."""

    def __init__(self) -> None:
        super().__init__("galpi locals", gdb.COMMAND_STACK)

    def invoke(self, argument: str, from_tty: bool) -> None:
        entries = Outline().entries
        if not argument.isdecimal() or not 1 <= int(argument) <= len(entries):
            raise gdb.GdbError(f"Usage: galpi locals NUMBER, from 1 to {len(entries)}")
        coroutine = entries[int(argument) - 1][1][0]
        if not coroutine.frames:
            gdb.write("It has no frames.\n")
        for promise, place in zip(coroutine.frames, coroutine.stack):
            gdb.write(f"at {place} in {place.function}\n")
            for line in frame_lines(promise):
                gdb.write(f"    {line}\n")


GalpiCommand()
DumpCommand()
LocalsCommand()

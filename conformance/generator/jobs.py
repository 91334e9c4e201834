"""Programs of the jobs tier."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .builder import Block, Builder, Op, op


@dataclass(frozen=True)
class Place:
    """Where in a program a block is being built."""

    depth: int = 0
    ancestors: tuple[str, ...] = ("root",)
    shielded: bool = False  # The deadline cannot interrupt a wait here.
    supervised: bool = False

    def deeper(self, **changes: Any) -> Place:
        return replace(self, depth=self.depth + 1, **changes)


Move = Callable[[Place], Block]


class JobsBuilder(Builder):
    """Job trees whose few distinct delays make cancellations, failures and timers collide."""

    MAX_DEPTH = 4

    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.budget = rng.randint(14, 32)
        self.throw_weight = rng.choice([0.0, 0.1, 0.2, 0.35])
        self.jobs: list[str] = []
        self.deferreds: list[str] = []

    def program(self) -> Block:
        root = Place()
        body: Block = []
        moves: dict[Move, float] = {self.episode: 5, self.spawn: 2, self.step: 3}
        while self.budget > 0:
            body += self.pick(moves)(root)
        if self.chance(0.08):
            body += [self.pause_op(), op("cancel", job="root"), *self.step(root)]
        return body

    def episode(self, place: Place) -> Block:
        """A scope in which a few children run while their parent interferes."""
        scope, inside = self.scope_head(place)
        body: Block = []
        for _ in range(self.rng.randint(1, 3)):
            body += self.spawn(inside)
        body += self.pause(inside) if self.chance(0.7) else []
        body += self.touch_job(inside) + self.block(inside, 0, 2)
        result = [scope | {"body": body}]
        return [op("try", body=result, catch=[])] if self.chance(0.7) else result

    def block(self, place: Place, least: int = 1, most: int = 3) -> Block:
        body: Block = []
        for _ in range(self.rng.randint(least, most)):
            body += self.step(place)
        if self.chance(self.throw_weight):
            body.append(self.throw())
        return body

    def step(self, place: Place) -> Block:
        self.budget -= 1
        moves = self.leaf_moves()
        if self.budget > 0 and place.depth < self.MAX_DEPTH:
            moves |= self.nested_moves()
        return self.pick(moves)(place)

    def leaf_moves(self) -> dict[Move, float]:
        return {self.note: 1, self.pause: 4, self.touch_job: 3.5, self.hang: 0.35}

    def nested_moves(self) -> dict[Move, float]:
        return {self.spawn: 2, self.scope: 2, self.guard: 2, self.loop: 0.4}

    def ms(self) -> int:
        return self.pick({10: 5, 20: 3, 30: 1.5, 5: 1, 50: 0.5, 0: 0.3})

    def note(self, place: Place) -> Block:
        return [op("log_dispatcher") if self.chance(0.3) else self.log()]

    def pause_op(self) -> Op:
        return op("yield") if self.chance(0.35) else op("delay", ms=self.ms())

    def pause(self, place: Place) -> Block:
        return [self.pause_op(), self.log()] if self.chance(0.65) else [self.pause_op()]

    def wait(self, place: Place, waiting: Op) -> Block:
        """A wait that might never end, bounded where the deadline cannot reach it."""
        if place.shielded:
            return [op("with_timeout_or_null", ms=self.ms(), body=[waiting])]
        return [waiting]

    def hang(self, place: Place) -> Block:
        return self.wait(place, op("await_cancellation"))

    def other_job(self, place: Place) -> str | None:
        recent = [job for job in self.jobs if job not in place.ancestors][-3:]
        return self.rng.choice(recent) if recent else None

    def touch_job(self, place: Place) -> Block:
        job = self.other_job(place)
        if len(place.ancestors) > 1 and self.chance(0.1):
            return [op("cancel", job=self.rng.choice(place.ancestors[1:])), self.log()]
        if self.chance(0.05):  # But no wait: that hangs in Kotlin, and is a Misuse in galpi.
            action = self.pick({"log_state": 3, "on_completion": 3, "cancel": 1})
            return [op(action, job=self.rng.choice(place.ancestors))]
        if job is None:
            return self.pause(place)
        waiting = op("await" if job in self.deferreds and self.chance(0.8) else "join", job=job)
        wait = self.wait(place, waiting)
        if waiting["op"] == "await" and self.chance(0.6):
            wait = [op("try", body=wait, catch=[])]
        cancel, state = op("cancel", job=job), op("log_state", job=job)
        watch = op("on_completion", job=job)
        start = op("start", job=job)
        options = [wait, [cancel], [cancel, *wait], [cancel, state], [state], [watch], [start]]
        return self.rng.choices(options, [4, 2, 2.5, 1.5, 1.5, 1, 0.3])[0]

    def spawn(self, place: Place, make_body: Move | None = None) -> Block:
        self.budget -= 1
        name = self.fresh("j")
        kind = self.pick({"launch": 2, "async": 1})
        start = self.pick({None: 7, "undispatched": 2, "lazy": 1})
        # Nothing could start a lazy child whose handle is dropped.
        is_dropped = start != "lazy" and self.chance(0.15)
        # An undispatched body runs before its name is bound.
        knows_itself = start != "undispatched" and not is_dropped
        if knows_itself:
            self.register(name, kind)
        ancestors = place.ancestors + ((name,) if knows_itself else ())
        inside = place.deeper(ancestors=ancestors, supervised=False)
        outer_jobs = list(self.jobs)
        body = (make_body or self.child_body)(inside)
        if self.chance(0.6):  # Usually forget the grandchildren: they may not exist in time.
            self.jobs = outer_jobs
        if start == "undispatched" and not is_dropped:
            self.register(name, kind)
        result = [
            op(
                kind,
                id=name,
                start=start,
                handler=self.maybe(0.6 if place.supervised else 0.08, True),
                dropped=is_dropped or None,
                value=self.rng.randint(1, 9) if kind == "async" else None,
                body=body,
            )
        ]
        if not is_dropped and self.chance(0.4):
            result.append(op("on_completion", job=name))
        if start == "lazy" and (place.shielded or self.chance(0.85)):
            result += self.pause(place) if self.chance(0.5) else []
            result.append(op(self.pick({"start": 3, "join": 2, "cancel": 1}), job=name))
        return result

    def register(self, name: str, kind: str) -> None:
        self.jobs.append(name)
        if kind == "async":
            self.deferreds.append(name)

    def child_body(self, place: Place) -> Block:
        body = (self.pause(place) if self.chance(0.6) else []) + self.block(place)
        if self.chance(0.45):
            return [op("try", body=body) | {"finally": self.cleanup(place)}]
        return body

    def cleanup(self, place: Place) -> Block:
        return self.block(place.deeper(shielded=True, supervised=False), 0, 2)

    def scope_head(self, place: Place) -> tuple[Op, Place]:
        inside = place.deeper(supervised=False)
        options = [
            (op("coroutine_scope"), inside),
            (op("supervisor_scope"), replace(inside, supervised=True)),
            (op("with_context", context="non_cancellable"), replace(inside, shielded=True)),
            (op("with_context", context=self.pick({"other": 3, "main": 1})), inside),
            (op("with_timeout", ms=self.ms()), replace(inside, shielded=False)),
            (op("with_timeout_or_null", ms=self.ms()), replace(inside, shielded=False)),
        ]
        return self.rng.choices(options, [3, 3, 1.2, 2, 1.5, 1.5])[0]

    def scope(self, place: Place) -> Block:
        head, inside = self.scope_head(place)
        return [head | {"body": self.block(inside)}]

    def guard(self, place: Place) -> Block:
        guarded = op("try", body=self.block(place.deeper()))
        parts = self.pick({"catch": 2, "finally": 2, "catch finally": 1})
        if "catch" in parts:
            guarded["catch"] = self.block(place.deeper(), 0, 1)
        if "finally" in parts:
            guarded["finally"] = self.cleanup(place)
        return [guarded]

    def loop(self, place: Place) -> Block:
        return [op("repeat", count=self.rng.randint(2, 3), body=self.block(place.deeper(), 1, 2))]

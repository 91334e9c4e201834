"""Sources, operators and terminals for the programs of the flows tier."""

import random
from collections.abc import Callable

from .builder import Block, Builder, Op, op

Makers = dict[str, Callable[[], Op]]

PRIMES = tuple(n for n in range(11, 200) if all(n % d for d in range(2, n)))


class PipelineBuilder(Builder):
    """Most programs use a few round delays, so that events tie. The others use primes."""

    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.lengths = rng.choice([PRIMES, (10, 20, 30, 40, 60), (10, 20), (10,)])
        self.failure_rate = rng.choice([0.0, 0.15, 0.4, 0.7])
        self.eagerness = rng.choice([0.1, 0.3, 0.7])

    def ms(self) -> int:
        return self.rng.choice(self.lengths)

    def delay(self, scale: int = 1) -> Op:
        return op("delay", ms=self.ms() * scale)

    def pause(self) -> Block:
        """A delay, a yield or nothing."""
        if not self.chance(self.eagerness):
            return [self.delay()]
        return [op("yield")] if self.chance(0.4) else []

    def element(self) -> int:
        return self.rng.randint(1, 9)

    def emit(self) -> Op:
        return op("emit", value=self.element())

    def throw_on_nth(self, most: int) -> Op:
        return op("nth", n=self.rng.randint(1, most), body=[self.throw()])

    def perhaps_cleaned_up(self, body: Block, probability: float) -> Block:
        if not self.chance(probability):
            return body
        cleanup = [*self.pause(), self.log()] if self.chance(0.5) else []
        cleanup += [self.throw()] if self.chance(self.failure_rate / 3) else []
        return [op("try", body=body) | {"finally": cleanup}]

    def reaction(self, slow: float) -> Block:
        """What a stage does with an element: perhaps take time, perhaps fail."""
        body = self.pause() if self.chance(slow) else []
        body += [op("log_dispatcher")] if self.chance(0.05) else []
        body += [self.throw_on_nth(4)] if self.chance(self.failure_rate / 2) else []
        return self.perhaps_cleaned_up(body, 0.15)

    def fallback(self) -> Block:
        body = self.pause() if self.chance(0.5) else []
        return body + ([self.emit()] if self.chance(0.7) else [])

    def expansion(self) -> Block:
        """What a stage emits in place of an element."""
        body = self.fallback() + self.reaction(0.3) + (self.fallback() if self.chance(0.4) else [])
        return self.perhaps_cleaned_up(body, 0.2)

    def emissions(self, most: int) -> Block:
        body: Block = []
        count = self.rng.randint(max(2, most // 2), most)
        if self.chance(0.5):
            body = [op("repeat", count=count, body=[*self.pause(), self.emit()])]
        else:
            for _ in range(self.rng.randint(0, min(count, 5))):
                body += [*self.pause(), self.emit()]
        if self.chance(self.failure_rate):
            body += [*self.pause(), self.throw() if self.chance(0.5) else self.throw_on_nth(1)]
        elif self.chance(0.6):
            body += [op("await_cancellation")] if self.chance(0.08) else self.pause()
        return self.perhaps_cleaned_up(body, 0.35)

    def source(self, most: int) -> Op:
        if self.chance(0.85):
            return op("source", body=self.emissions(most))
        senders = [
            op("launch", id=self.fresh("j"), dropped=True, body=self.emissions(3))
            for _ in range(self.rng.randint(0, 2))
        ]
        closing = [op("close_flow"), *self.pause(), self.log()] if self.chance(0.2) else []
        return op("channel_flow", body=senders + self.emissions(most) + closing)

    def buffering(self, size_field: str) -> Op:
        if self.chance(0.6):
            return {size_field: self.rng.randint(0, 2)}
        overflow = self.rng.choice(["drop_oldest", "drop_latest"])
        return {size_field: self.rng.randint(1, 2), "overflow": overflow}

    def sequential_operators(self) -> Makers:
        return {
            "map": lambda: {"div": self.rng.randint(1, 3), "add": self.element()},
            "map_not_null": lambda: {"mod": self.rng.randint(2, 3)},
            "filter": lambda: {"mod": self.rng.randint(2, 3)},
            "take": lambda: {"count": self.rng.randint(1, 4)},
            "drop": lambda: {"count": self.rng.randint(1, 2)},
            "take_while": lambda: {"mod": self.rng.randint(3, 6)},
            "drop_while": lambda: {"mod": self.rng.randint(2, 3)},
            "transform": lambda: {"body": self.expansion()},
            "transform_while": lambda: {"mod": self.rng.randint(3, 6), "body": self.expansion()},
            "scan": dict,
            "running_reduce": dict,
            "distinct_until_changed": dict,
            "distinct_until_changed_by": lambda: {"div": self.rng.randint(2, 4)},
            "on_each": lambda: {"body": self.reaction(0.5)},
            "on_start": lambda: {"body": self.fallback()},
            "on_empty": lambda: {"body": self.fallback()},
            "on_completion": lambda: {"body": self.fallback()},
            "catch": lambda: {"body": self.fallback()},
            "retry": lambda: {"count": self.rng.randint(1, 2), "body": self.fallback()},
        }

    def fusing_operators(self) -> Makers:
        return {
            "buffer": lambda: self.buffering("capacity") if self.chance(0.8) else {},
            "conflate": dict,
            "flow_on": lambda: {"context": self.rng.choice(["main", "other", "named"])},
        }

    def timed_operators(self) -> Makers:
        return {
            "debounce": lambda: {"ms": self.ms(), "mod": self.maybe(0.4, 3)},
            "sample": lambda: {"ms": self.ms()},
            "timeout": lambda: {"ms": self.ms() * self.rng.randint(1, 3)},
            "map_latest": lambda: {"body": self.reaction(0.8)},
            "transform_latest": lambda: {"body": self.expansion()},
        }

    def joining_operators(self, depth: int) -> Makers:
        def inputs() -> Op:
            count = self.pick({0: 5, 1: 2, 2: 1})
            more = [{"flow": self.side_flow(3, depth)} for _ in range(count)]
            return {"flow": self.side_flow(6, depth), "more": more or None}

        def merged() -> Op:
            return {"concurrency": self.rng.randint(1, 3), "flow": self.side_flow(2, depth)}

        return {
            "zip": lambda: {"flow": self.side_flow(6, depth)},
            "combine": inputs,
            "combine_transform": lambda: inputs() | {"body": self.expansion()},
            "merge": inputs,
            "flat_map_concat": lambda: {"flow": self.side_flow(2, depth)},
            "flatten_concat": lambda: {"flow": self.side_flow(2, depth)},
            "flat_map_merge": merged,
            "flatten_merge": merged,
            "flat_map_latest": lambda: {"flow": self.side_flow(3, depth)},
        }

    def operators(self, count: int, depth: int = 0) -> Block:
        sequential = self.sequential_operators()
        makers = sequential | self.fusing_operators() | self.timed_operators()
        makers |= self.joining_operators(depth + 1) if depth < 2 else {}
        weights = {name: 1.0 if name in sequential else 2.0 for name in makers}
        weights["catch"] = weights["retry"] = 0.2 + 7 * self.failure_rate
        stages: Block = []
        for _ in range(count):
            name = self.pick(weights)
            stages.append(op(name, **makers[name]()))
            stages += self.fusing_tail(0.05 if name in sequential else 0.25)
        return stages

    def fusing_tail(self, probability: float) -> Block:
        makers = self.fusing_operators()
        stages: Block = []
        while self.chance(probability):
            name = self.rng.choice(list(makers))
            stages.append(op(name, **makers[name]()))
        return stages

    def side_flow(self, most: int, depth: int) -> Block:
        return self.named([self.source(most), *self.operators(self.pick({0: 3, 1: 2}), depth)])

    def pipeline(self, head: Block, least: int, most: int) -> Block:
        operators = self.operators(self.rng.randint(least, most))
        if self.chance(0.4):  # A witness of what happens in the middle of the pipeline.
            witness = op(self.rng.choice(["on_each", "on_completion"]))
            operators.insert(self.rng.randint(0, len(operators)), witness)
        return self.named(head + operators)

    def named(self, stages: Block) -> Block:
        """Gives each stage that can log a name to log under."""
        logging = [stage for stage in stages if "body" in stage or stage["op"].startswith("on_")]
        for stage in logging:
            stage["who"] = self.fresh("f")
        return stages

    def terminal(self, head: Block, least: int, most: int) -> Op:
        plain = {"first": 0.8, "to_list": 1, "last_or_null": 0.3, "single_or_null": 0.3}
        kind = self.pick({"collect": 7, "collect_latest": 2, **plain})
        flow = self.pipeline(head, least, most)
        if kind in plain:
            return op(kind, flow=flow)
        body = self.reaction(0.9 if kind == "collect_latest" else 0.6)
        return op(kind, flow=flow, body=self.perhaps_cleaned_up(body, 0.2))

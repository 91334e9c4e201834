"""Programs of the flows tier."""

import random
from collections.abc import Callable

from .builder import Block, Builder, Op, op


class FlowsBuilder(Builder):
    """Pipelines whose delays are distinct primes, so that unrelated events rarely tie."""

    PRIMES = tuple(n for n in range(11, 200) if all(n % d for d in range(2, n)))
    CONCURRENT = frozenset(
        {"buffer", "conflate", "debounce", "sample", "zip", "combine", "merge"}
        | {"flat_map_merge", "flat_map_latest"}
    )

    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.primes: list[int] = []
        self.failure_rate = rng.choice([0.0, 0.15, 0.4, 0.7])

    def program(self) -> Block:
        return self.pick({self.cold: 10, self.state: 1, self.shared: 1.5, self.sharing: 2})()

    def ms(self) -> int:
        self.primes = self.primes or self.rng.sample(self.PRIMES, len(self.PRIMES))
        return self.primes.pop()

    def delay(self, scale: int = 1) -> Op:
        return op("delay", ms=self.ms() * scale)

    def element(self) -> int:
        return self.rng.randint(1, 9)

    def emit(self) -> Op:
        return op("emit", value=self.element())

    def throw_on_nth(self, most: int) -> Op:
        return op("nth", n=self.rng.randint(1, most), body=[self.throw()])

    def reaction(self, slow: float) -> Block:
        """What a stage does with an element: perhaps take time, perhaps fail."""
        body = [self.delay()] if self.chance(slow) else []
        return body + ([self.throw_on_nth(4)] if self.chance(self.failure_rate / 2) else [])

    def source(self, most: int) -> Op:
        body: Block = []
        count = self.rng.randint(max(2, most // 2), most)
        if self.chance(0.5):
            body = [op("repeat", count=count, body=[self.delay(), self.emit()])]
        else:
            for _ in range(min(count, 5)):
                body += [self.delay(), self.emit()] if self.chance(0.85) else [self.emit()]
        if self.chance(self.failure_rate):
            body += [self.delay(), self.throw() if self.chance(0.5) else self.throw_on_nth(1)]
        elif self.chance(0.6):
            body.append(op("await_cancellation") if self.chance(0.08) else self.delay())
        if self.chance(0.35):
            cleanup = [self.delay(), self.log()] if self.chance(0.4) else []
            cleanup += [self.throw()] if self.chance(self.failure_rate / 3) else []
            body = [op("try", body=body) | {"finally": cleanup}]
        return op("source", body=body)

    def operator(self, nested: bool) -> Op:
        count = self.rng.randint(1, 3)
        simple: dict[str, Callable[[], Op]] = {
            "map": lambda: {"div": self.rng.randint(1, 3), "add": self.element()},
            "filter": lambda: {"mod": self.rng.randint(2, 3)},
            "take": lambda: {"count": count + 1},
            "drop": lambda: {"count": min(count, 2)},
            "scan": dict,
            "distinct_until_changed": dict,
            "on_each": lambda: {"body": self.reaction(0.5)},
            "on_start": lambda: {"body": self.fallback()},
            "on_completion": dict,
            "catch": lambda: {"body": self.fallback()},
            "retry": lambda: {"count": min(count, 2), "body": [self.delay()]},
            "buffer": lambda: self.buffering("capacity"),
            "conflate": dict,
            "debounce": lambda: {"ms": self.ms()},
            "sample": lambda: {"ms": self.ms()},
        }
        joining: dict[str, Callable[[], Op]] = {
            "zip": lambda: {"flow": self.side_flow()},
            "combine": lambda: {"flow": self.side_flow()},
            "merge": lambda: {"flow": self.side_flow()},
            "flat_map_concat": lambda: {"flow": self.side_flow(2, concurrent=False)},
            "flat_map_merge": lambda: {"concurrency": max(count, 2), "flow": self.side_flow(2)},
            "flat_map_latest": lambda: {"flow": self.side_flow(3)},
        }
        makers = simple if nested else simple | joining
        weights = {name: 1.7 if name in self.CONCURRENT else 1.0 for name in makers}
        weights["catch"] = weights["retry"] = 0.2 + 7 * self.failure_rate
        name = self.pick(weights)
        return op(name, **makers[name]())

    def buffering(self, size_field: str) -> Op:
        if self.chance(0.6):
            return {size_field: self.rng.randint(0, 2)}
        overflow = self.rng.choice(["drop_oldest", "drop_latest"])
        return {size_field: self.rng.randint(1, 2), "overflow": overflow}

    def fallback(self) -> Block:
        body = [self.delay()] if self.chance(0.5) else []
        return body + ([self.emit()] if self.chance(0.7) else [])

    def side_flow(self, most: int = 6, concurrent: bool = True) -> Block:
        stages = [self.source(most)] + ([self.operator(nested=True)] if self.chance(0.4) else [])
        return self.assign_lanes(stages, concurrent)

    def pipeline(self, head: Op, least: int, most: int, concurrent: bool = False) -> Block:
        operators = [self.operator(nested=False) for _ in range(self.rng.randint(least, most))]
        if self.chance(0.4):  # A witness of what happens in the middle of the pipeline.
            witness = op(self.rng.choice(["on_each", "on_completion"]))
            operators.insert(self.rng.randint(0, len(operators)), witness)
        return self.assign_lanes([head, *operators], concurrent)

    def assign_lanes(self, stages: Block, concurrent: bool) -> Block:
        """Gives each run of stages that may have a coroutine of its own a name to log under."""
        logging = {"source", "on_each", "on_start", "on_completion", "catch", "retry"}
        logging.add("flat_map_concat")  # Its inner flow logs in the same coroutine.
        lane = self.fresh("f") if concurrent else None
        for stage in reversed(stages):
            if stage["op"] in self.CONCURRENT:
                lane = self.fresh("f")
            elif lane and stage["op"] in logging:
                stage["who"] = lane
        return stages

    def terminal(self, head: Op, least: int, most: int) -> Op:
        kind = self.pick({"collect": 7, "collect_latest": 2, "first": 0.8, "to_list": 1})
        flow = self.pipeline(head, least, most, concurrent=kind == "collect_latest")
        if kind in ("first", "to_list"):
            return op(kind, flow=flow)
        buffered = any(stage["op"] in ("buffer", "conflate") for stage in flow)
        body = self.reaction(0.9 if buffered or kind == "collect_latest" else 0.3)
        if kind == "collect_latest":
            cleanup = [self.delay()] if self.chance(0.3) else []
            body = [op("try", body=body) | {"finally": cleanup}]
        return op(kind, flow=flow, body=body)

    def cold(self) -> Block:
        body: Block = []
        for _ in range(self.pick({1: 3, 2: 2})):
            run = [self.terminal(self.source(8), 2, 4)]
            ending = self.pick({"plain": 5, "catch": 2, "timeout": 1.5, "cancel": 1.5})
            if ending == "catch":
                run = [op("try", body=run, catch=[])]
            elif ending == "timeout":
                run = [op("with_timeout_or_null", ms=3 * self.ms(), body=run)]
            elif ending == "cancel":
                job = self.fresh("j")
                run = [op("launch", id=job, body=run), self.delay(3), op("cancel", job=job)]
                run.append(op("join", job=job))
            body += run
        return body

    def subscribers(self) -> Block:
        """Collectors of the hot flow h that come and go at different times."""
        body: Block = []
        for _ in range(self.rng.randint(1, 3)):
            run = [self.terminal(op("hot", hot="h"), 0, 2)]
            if self.chance(0.93):
                run = [op("with_timeout_or_null", ms=self.rng.randint(2, 6) * self.ms(), body=run)]
            arrival = self.delay(self.rng.choice([1, 1, 2, 4]))
            body.append(op("launch", id=self.fresh("j"), body=[arrival, *run]))
        return body

    def writer(self, write: Callable[[], Op]) -> Block:
        steps = [self.delay(), *(write() for _ in range(self.pick({1: 3, 2: 2, 3: 1})))]
        return [op("repeat", count=self.rng.randint(3, 6), body=steps)]

    def state(self) -> Block:
        def write() -> Op:
            setting = op("set", hot="h", value=self.rng.randint(0, 2))
            update = op("update", hot="h", add=self.rng.randint(0, 2))
            return self.rng.choices([setting, update, op("log_value", hot="h")], [3, 3, 1])[0]

        state = op("state_flow", id="h", value=self.element())
        return [state, *self.subscribers(), *self.writer(write), op("log_value", hot="h")]

    def shared(self) -> Block:
        def write() -> Op:
            kind = self.pick({"publish": 3, "try_publish": 1})
            return op(kind, hot="h", value=10 * self.element())

        shared = op("shared_flow", id="h", replay=self.rng.randint(0, 2), **self.buffering("extra"))
        return [shared, *self.subscribers(), *self.writer(write)]

    def sharing(self) -> Block:
        started = self.pick({"eager": 1, "lazy": 1, "while_subscribed": 2.5})
        share = op(
            self.rng.choice(["state_in", "share_in"]),
            id="h",
            started=started,
            stop_ms=self.maybe(0.6, self.ms()) if started == "while_subscribed" else None,
            flow=self.pipeline(self.source(6), 0, 2, concurrent=True),
        )
        if share["op"] == "share_in":
            share["replay"] = self.rng.randint(0, 2)
        share["flow"].append(op("on_completion", who="h"))
        body = [op("launch", id="owner", start="undispatched", body=[share]), *self.subscribers()]
        body.append(self.delay(self.rng.randint(4, 12)))
        body += [op("log_value", hot="h")] if share["op"] == "state_in" else []
        return [*body, op("cancel", job="owner")]

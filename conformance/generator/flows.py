"""Programs of the flows tier."""

from collections.abc import Callable

from .builder import Block, Op, op
from .pipelines import PipelineBuilder


class FlowsBuilder(PipelineBuilder):
    def program(self) -> Block:
        hot = {self.state: 1, self.shared: 1.5, self.sharing: 3}
        return self.pick({self.cold: 10, self.produced: 0.6, **hot})()

    def perhaps_interrupted(self, run: Block) -> Block:
        ending = self.pick({"plain": 5, "catch": 2, "timeout": 1.5, "cancel": 1.5})
        if ending == "catch":
            return [op("try", body=run, catch=[])]
        if ending == "timeout":
            return [op("with_timeout_or_null", ms=self.rng.randint(1, 4) * self.ms(), body=run)]
        if ending == "cancel":
            job = self.fresh("j")
            wait = [step for _ in range(self.rng.randint(1, 4)) for step in self.pause()]
            stop = [op("cancel", job=job), op("join", job=job)]
            return [op("launch", id=job, body=run), *wait, *stop]
        return run

    def cold(self) -> Block:
        body: Block = []
        if self.chance(0.3):  # A bystander, whose turns show how many the pipeline takes.
            step = [self.delay(), op("repeat", count=3, body=[self.log(), op("yield")])]
            body.append(op("launch", id=self.fresh("j"), body=[op("repeat", count=3, body=step)]))
        for _ in range(self.pick({1: 3, 2: 2})):
            body += self.perhaps_interrupted([self.terminal([self.source(8)], 2, 4)])
        return body

    def produced(self) -> Block:
        """A flow that is collected into a channel, and a flow of that channel."""
        produce = op("produce_in", id="c", flow=self.pipeline([self.source(6)], 0, 2))
        head = op("as_flow", channel="c")
        read = self.terminal([head], 0, 2)
        if self.chance(0.6) and all(stage["op"] != "retry" for stage in read["flow"]):
            head["op"] = "consume_as_flow"  # Which cannot be collected again.
        scope = op("coroutine_scope", body=[produce, *self.pause(), read])
        return self.perhaps_interrupted([scope])

    def visitor(self, head: Block, most_operators: int) -> Op:
        """A collector that comes at some time, and mostly goes again."""
        run = [self.terminal(head, 0, most_operators)]
        if self.chance(0.93):
            run = [op("with_timeout_or_null", ms=self.rng.randint(2, 6) * self.ms(), body=run)]
        arrival = [self.delay(self.rng.choice([1, 2, 4]))] if self.chance(0.4) else self.pause()
        return op("launch", id=self.fresh("j"), body=arrival + run)

    def subscribers(self) -> Block:
        body: Block = []
        for _ in range(self.rng.randint(1, 4)):
            head = [op("hot", hot="h")]
            while self.chance(0.15):
                head.append(op("on_subscription", body=self.fallback()))
            body.append(self.visitor(head + self.fusing_tail(0.2), 2))
        return body

    def counter(self) -> Block:
        return [self.visitor([op("subscription_count", hot="h")], 1)] if self.chance(0.3) else []

    def writer(self, write: Callable[[], Op]) -> Block:
        steps = [*self.pause(), *(write() for _ in range(self.pick({1: 3, 2: 2, 3: 1})))]
        return [op("repeat", count=self.rng.randint(3, 6), body=steps)]

    def state(self) -> Block:
        def write() -> Op:
            updates = {"update": 2, "get_and_update": 0.5, "update_and_get": 0.5}
            kind = self.pick({"set": 3, "log_value": 1, **updates})
            amount = self.rng.randint(0, 2)
            if kind in updates:
                return op(kind, hot="h", add=amount)
            return op(kind, hot="h", value=amount if kind == "set" else None)

        state = op("state_flow", id="h", value=self.element())
        readers = self.counter() + self.subscribers()
        return [state, *readers, *self.writer(write), op("log_value", hot="h")]

    def shared(self) -> Block:
        def write() -> Op:
            kind = self.pick({"publish": 6, "try_publish": 2, "reset_replay": 0.5})
            return op(kind, hot="h", value=None if kind == "reset_replay" else 10 * self.element())

        shared = op("shared_flow", id="h", replay=self.rng.randint(0, 2), **self.buffering("extra"))
        body = [shared, *self.counter(), *self.subscribers()]
        if self.chance(0.4):
            rival = self.perhaps_interrupted(self.writer(write))
            body.append(op("launch", id=self.fresh("j"), body=rival))
        return body + self.writer(write)

    def started(self) -> Op:
        started = self.pick({"eager": 1, "lazy": 1, "while_subscribed": 2.5, "custom": 0.8})
        if started == "custom":
            commands = self.named(self.operators(self.rng.randint(0, 1)))
            return {"started": started, "commands": commands}
        if started != "while_subscribed":
            return {"started": started}
        expiry = self.maybe(0.4, self.rng.choice([0, self.ms()]))
        return {"started": started, "stop_ms": self.maybe(0.6, self.ms()), "replay_ms": expiry}

    def sharing(self) -> Block:
        kind = self.pick({"state_in": 2, "share_in": 3, "await_state_in": 0.5})
        flow = self.pipeline([self.source(6)], 0, 2) + self.fusing_tail(0.4)
        body = self.subscribers() + [self.delay(self.rng.randint(4, 12))]
        body += [op("log_value", hot="h")] if kind != "share_in" else []
        if kind == "await_state_in":
            # The oracle's version of the library waits for ever on an empty flow.
            flow.append(op("on_empty", body=[self.emit()]))
            sharer = [op(kind, id="h", flow=flow + self.fusing_tail(0.4)), *body]
            return [op("with_timeout_or_null", ms=20 * self.ms(), body=sharer)]
        replay = self.rng.randint(0, 2) if kind == "share_in" else None
        share = op(kind, id="h", flow=flow, replay=replay, **self.started())
        owner = op("launch", id="owner", start="undispatched", body=[share])
        return [owner, *body, op("cancel", job="owner")]

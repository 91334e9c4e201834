"""Programs of the channels tier."""

import random

from .builder import Block, Op, op
from .jobs import JobsBuilder, Move, Place


class ChannelsBuilder(JobsBuilder):
    """Producers, consumers and lock holders that are closed and cancelled under each other."""

    MAX_DEPTH = 3

    def __init__(self, rng: random.Random) -> None:
        super().__init__(rng)
        self.budget = rng.randint(10, 22)
        self.throw_weight = rng.choice([0.0, 0.0, 0.05, 0.15])
        self.channels = [self.fresh("c") for _ in range(self.pick({1: 3, 2: 2}))]
        self.locks = [self.fresh("l") for _ in range(self.pick({0: 6, 1: 3, 2: 0.6}))]
        self.promises = [self.fresh("d") for _ in range(self.pick({0: 3, 1: 1}))]
        self.sent = 0

    def program(self) -> Block:
        setup = [self.new_channel(name) for name in self.channels]
        setup += [self.new_lock(name) for name in self.locks]
        for name in self.promises:
            setup.append(op("deferred", id=name))
            self.register(name, "async")
        scope = self.pick({"supervisor_scope": 1, "coroutine_scope": 1})
        place = Place(supervised=scope == "supervisor_scope")
        roles: list[Move] = [self.producer, self.consumer]
        extras: dict[Move, float] = {self.producer: 2, self.consumer: 2, self.child_body: 2}
        roles += [self.pick(extras) for _ in range(self.rng.randint(0, 2))]
        roles += [self.locked] * (self.rng.randint(2, 3) if self.locks else 0)
        self.rng.shuffle(roles)
        body = [item for role in roles for item in self.spawn(place, self.watched(role))]
        for _ in range(self.rng.randint(1, 3)):
            body += [self.pause_op(), *self.race(place)]
        if self.chance(0.8):
            body.append(op("delay", ms=self.rng.choice([10, 30, 100])))
            body += [self.shut(name) for name in self.channels]
        if self.chance(0.05):
            body.append(op("cancel", job="root"))
        return [*setup, op(scope, body=body)]

    def new_channel(self, name: str) -> Op:
        kind = self.pick({"rendezvous": 4, "buffered": 5, "conflated": 1, "unlimited": 1})
        channel = op("channel", id=name, kind=kind, undelivered=self.maybe(0.55, True))
        if kind == "buffered":
            channel["capacity"] = self.pick({1: 4, 2: 4, 3: 1, 0: 1})
            if self.chance(0.4):
                channel["overflow"] = self.rng.choice(["drop_oldest", "drop_latest"])
        return channel

    def new_lock(self, name: str) -> Op:
        if self.chance(0.6):
            return op("mutex", id=name)
        return op("semaphore", id=name, permits=self.rng.randint(1, 2))

    def leaf_moves(self) -> dict[Move, float]:
        return {
            self.note: 0.3,
            self.hang: 0.1,
            self.pause: 3,
            self.touch_job: 1.5,
            self.put: 2,
            self.take: 2,
            self.end_channel: 0.4,
            self.settle: 1.5 * len(self.promises),
        }

    def nested_moves(self) -> dict[Move, float]:
        return {
            self.spawn: 0.4,
            self.scope: 1,
            self.guard: 1,
            self.loop: 0.2,
            self.drain: 0.2,
            self.select: 1.5,
            self.locked: len(self.locks),
        }

    def watched(self, role: Move) -> Move:
        def make_body(place: Place) -> Block:
            body = role(place)
            if len(place.ancestors) > 1 and self.chance(0.1):  # Play the role already cancelled.
                body = [self.pause_op(), op("cancel", job=place.ancestors[-1]), *body]
            guarded = op("try", body=body, catch=self.maybe(0.55, []))
            if self.chance(0.4):
                guarded["finally"] = self.cleanup(place)
            return [guarded] if len(guarded) > 2 else body

        return make_body

    def race(self, place: Place) -> Block:
        """Often wakes a waiter and cancels a job in one task, before the waiter can run."""
        wake: dict[Move, float] = {self.poll: 3, self.end_channel: 1, self.step: 2}
        result = self.pick(wake | {self.settle: 2 * len(self.promises)})(place)
        if self.jobs and self.chance(0.55):
            cancel = op("cancel", job=self.rng.choice(self.jobs))
            result.insert(len(result) if self.chance(0.7) else 0, cancel)
        return result

    def channel(self) -> str:
        return self.channels[0] if self.chance(0.4) else self.rng.choice(self.channels)

    def element(self) -> int:
        self.sent += 10
        return self.sent

    def poll(self, place: Place) -> Block:
        if self.chance(0.5):
            return [op("try_receive", channel=self.channel())]
        return [op("try_send", channel=self.channel(), value=self.element())]

    def put(self, place: Place) -> Block:
        sending = op("send", channel=self.channel(), value=self.element())
        return [sending | {"op": "try_send"}] if self.chance(0.25) else self.wait(place, sending)

    def take(self, place: Place) -> Block:
        if self.chance(0.25):
            return [op("try_receive", channel=self.channel())]
        receiving = op("receive", channel=self.channel())
        if self.chance(0.3):
            receiving["within"] = self.pick({"other": 2, "coroutine_scope": 1, "with_timeout": 1})
        if receiving.get("within") == "with_timeout":
            return [op("try", body=[receiving | {"ms": self.ms()}], catch=[])]
        return self.wait(place, receiving)

    def shut(self, channel: str) -> Op:
        if self.chance(0.4):
            return op("cancel_channel", channel=channel)
        return op("close", channel=channel, error=self.fresh("E") if self.chance(0.3) else None)

    def end_channel(self, place: Place) -> Block:
        return [self.shut(self.channel())]

    def settle(self, place: Place) -> Block:
        job = self.rng.choice(self.promises)
        if self.chance(0.3):
            return [op("complete", job=job, error=self.fresh("E"))]
        return [op("complete", job=job, value=self.rng.randint(1, 9))]

    def repeated(self, place: Place, move: Move) -> Block:
        body = move(place.deeper()) + (self.block(place.deeper(), 1, 1) if self.chance(0.5) else [])
        return [op("repeat", count=self.rng.randint(2, 4), body=body)]

    def producer(self, place: Place) -> Block:
        body = self.repeated(place, self.pick({self.put: 5, self.select: 1}))
        return body + (self.end_channel(place) if self.chance(0.25) else [])

    def drain(self, place: Place) -> Block:
        body = self.block(place.deeper(), 0, 1)
        return self.wait(place, op("for_each", channel=self.channel(), body=body))

    def consumer(self, place: Place) -> Block:
        start = [self.pause_op()] if self.chance(0.4) else []
        if self.chance(0.45):
            return start + self.drain(place)
        return start + self.repeated(place, self.pick({self.take: 1, self.select: 1}))

    def select(self, place: Place) -> Block:
        clauses = [
            op("receive", channel=name)
            if self.chance(0.6)
            else op("send", channel=name, value=self.element())
            for name in self.channels
        ]
        # Kotlin refuses two clauses for one object.
        for job in dict.fromkeys(self.other_job(place) for _ in range(2)):
            if job and self.chance(0.4):
                awaits = job in self.deferreds and self.chance(0.8)
                clauses.append(op("await" if awaits else "join", job=job))
        if len(clauses) > 1 and self.chance(0.15):
            del clauses[0]
        for _ in range(self.pick({0: 0 if place.shielded else 5, 1: 4, 2: 0.5})):
            clauses.append(op("timeout", ms=0 if self.chance(0.1) else self.ms()))
        self.rng.shuffle(clauses)
        if self.chance(0.3):
            self.rng.choice(clauses)["body"] = self.block(place.deeper(), 1, 1)
        return [op("select", clauses=clauses)]

    def locked(self, place: Place) -> Block:
        body = [self.pause_op()] if self.chance(0.85) else []
        body += self.block(place.deeper(), 0, 1)
        kind = self.pick({"with_lock": 5, "try_with_lock": 1})
        result = self.wait(place, op(kind, lock=self.rng.choice(self.locks), body=body))
        heir = self.other_job(place)
        if heir and self.chance(0.4):  # The lock has just been handed over: cancel a possible heir.
            result.append(op("cancel", job=heir))
        return result

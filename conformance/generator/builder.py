"""What the builders of all tiers share."""

import random
from collections import Counter
from typing import Any, TypeVar

Op = dict[str, Any]
Block = list[Op]
T = TypeVar("T")


def op(name: str, **fields: Any) -> Op:
    """An op, without the fields that are None."""
    return {"op": name} | {key: value for key, value in fields.items() if value is not None}


class Builder:
    """Random choices and fresh names for one program."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.counters: Counter[str] = Counter()

    def program(self) -> Block:
        raise NotImplementedError

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def maybe(self, probability: float, value: T) -> T | None:
        return value if self.chance(probability) else None

    def pick(self, weights: dict[T, float]) -> T:
        return self.rng.choices(list(weights), list(weights.values()))[0]

    def fresh(self, prefix: str) -> str:
        self.counters[prefix] += 1
        return f"{prefix}{self.counters[prefix]}"

    def log(self) -> Op:
        return op("log", text=self.fresh("m"))

    def throw(self) -> Op:
        return op("throw", error=self.fresh("E"))

"""Samples of programs that the oracle accepts, with their traces."""

import argparse
import itertools
import json
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .builder import Builder, Op
from .channels import ChannelsBuilder
from .flows import FlowsBuilder
from .jobs import JobsBuilder

Trace = list[str]

RUN_ORACLE = Path(__file__).resolve().parent.with_name("run-oracle")
BUILDERS: dict[str, type[Builder]] = {
    "jobs": JobsBuilder,
    "channels": ChannelsBuilder,
    "flows": FlowsBuilder,
}


def candidates(tier: str, seed: int) -> Iterator[Op]:
    for index in itertools.count():
        name = f"{tier}-{seed}-{index}"
        yield {"name": name, "tier": tier, "body": BUILDERS[tier](random.Random(name)).program()}


def to_line(program: Op) -> str:
    return json.dumps(program, separators=(",", ":"))


def run_programs(command: list[str | Path], programs: list[Op]) -> subprocess.CompletedProcess[str]:
    """Runs the command with a file of the programs as its last argument."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "programs.jsonl")
        path.write_text("".join(to_line(program) + "\n" for program in programs))
        return subprocess.run([*command, path], stdout=subprocess.PIPE, text=True, check=False)


def read_verdicts(output: str) -> list[Trace | str]:
    """For each program in an interpreter's output, its trace or the objection to it."""
    verdicts: list[Trace | str] = []
    trace: Trace = []
    for line in output.splitlines():
        if line.startswith("!! "):
            verdicts.append(line.split(" ", 2)[2])
        elif line.startswith("== "):
            trace = []
            verdicts.append(trace)
        else:
            trace.append(line)
    return verdicts


def screen(programs: list[Op]) -> list[Trace | str]:
    oracle = run_programs([RUN_ORACLE, "--screen"], programs)
    if oracle.returncode != 0:
        raise SystemExit(f"the oracle ended with status {oracle.returncode}")
    return read_verdicts(oracle.stdout)


def generate(tier: str, seed: int, count: int) -> tuple[list[tuple[Op, Trace]], Counter[str]]:
    """The first `count` acceptable programs with their traces, and why others were dropped."""
    accepted: list[tuple[Op, Trace]] = []
    dropped: Counter[str] = Counter()
    stream = candidates(tier, seed)
    while len(accepted) < count:
        batch = list(itertools.islice(stream, (count - len(accepted)) * 21 // 20 + 5))
        for program, verdict in zip(batch, screen(batch), strict=True):
            if len(accepted) == count:
                break
            if isinstance(verdict, str):
                dropped[verdict] += 1
            else:
                accepted.append((program, verdict))
    return accepted, dropped


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def sample_parser(description: str | None) -> argparse.ArgumentParser:
    """A command line that names a sample: the arguments of `generate`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--tier", choices=BUILDERS, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=positive, required=True)
    return parser

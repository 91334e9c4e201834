#!/usr/bin/env python3
"""Loads ingest with wrk while its database connections are killed, and then sends it SIGTERM."""

import argparse
import http.client
import os
import re
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from serve import Database, Ingest, running_directory, temporary_database, tied, wait_until

ALLOWED_GROWTH = 1.1
KEPT_CONNECTIONS = 4 + 16  # To the database and to the directory.


@contextmanager
def wrk(ingest: Ingest, connections: int, acknowledged: Path) -> Iterator[None]:
    script = Path(__file__).with_name("load.lua")
    command = tied(signal.SIGKILL, "wrk", "-t1", f"-c{connections}", "-d24h", "--timeout", "60s",
                   "-s", script, ingest.url, "--", acknowledged)
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.send_signal(signal.SIGINT)


def resident_kib(ingest: Ingest) -> int:
    pages = Path(f"/proc/{ingest.process.pid}/statm").read_text().split()[1]
    return int(pages) * resource.getpagesize() // 1024


def descriptors(ingest: Ingest) -> int:
    return len(os.listdir(f"/proc/{ingest.process.pid}/fd"))


def replies(ingest: Ingest) -> dict[str, int]:
    """How many there have been, by status."""
    with closing(http.client.HTTPConnection("127.0.0.1", ingest.port, timeout=60)) as connection:
        connection.request("GET", "/metrics")
        text = connection.getresponse().read().decode()
    return {status: int(count) for status, count in re.findall(r'status="(\d+)"} (\d+)', text)}


def await_more_rows(ingest: Ingest, count: int) -> None:
    goal = replies(ingest).get("201", 0) + count
    wait_until(lambda: replies(ingest).get("201", 0) >= goal, "rows to be acknowledged")


def hold_load(ingest: Ingest, database: Database, acknowledged: Path,
              options: argparse.Namespace) -> Iterator[str]:
    """Yields what is wrong."""
    at_rest = descriptors(ingest)
    memory, files, killed = [], [], 0
    with wrk(ingest, options.connections, acknowledged):
        await_more_rows(ingest, 10 * options.connections)
        for _ in range(options.seconds * 2):
            next_kill = time.monotonic() + 0.5
            killed += database.kill_connections()
            time.sleep(max(0, next_kill - time.monotonic()))
            memory.append(resident_kib(ingest))
            files.append(descriptors(ingest))
        wait_until(lambda: "504" in replies(ingest), "a request to miss its deadline")
    wait_until(lambda: descriptors(ingest) <= at_rest + KEPT_CONNECTIONS, "descriptors to close")

    counts, third = replies(ingest), len(memory) // 3
    for name, samples in (("resident KiB", memory), ("descriptors", files)):
        peaks = [max(samples[:third]), max(samples[third:-third]), max(samples[-third:])]
        print(f"{name}, the most in each third of the run: {peaks}")
    print(f"descriptors before the load: {at_rest}, and after it: {descriptors(ingest)}")
    print(f"replies: {counts}; connections killed: {killed}")
    if killed == 0:
        yield "no connection was killed"
    if counts["201"] < sum(counts.values()) / 2:
        yield "most requests failed"
    # A wait holds a duplicate of its descriptor, and a sample may catch any number of them.
    if max(files) > at_rest + options.connections + 3 * KEPT_CONNECTIONS:
        yield "descriptors piled up"
    if not options.ignore_memory and max(memory[third:]) > ALLOWED_GROWTH * max(memory[:third]):
        yield "memory grew after the first third of the run"


def terminate_under_load(ingest: Ingest, database: Database, acknowledged: Path,
                         connections: int) -> Iterator[str]:
    """Yields what is wrong. wrk's later connections are refused, as they should be."""
    with wrk(ingest, connections, acknowledged):
        await_more_rows(ingest, 10 * connections)
        database.kill_connections()
        ingest.terminate()
        status = ingest.process.wait(60)
    ids = acknowledged.read_text().split()
    stored = set(database.query("select id from events").split())
    lost = set(ids) - stored
    print(f"acknowledged {len(ids)}, stored {len(stored)}, lost {len(lost)}, exit status {status}")
    if status != 0:
        yield "it did not stop cleanly"
    if not ids or len(set(ids)) != len(ids):
        yield "the acknowledgements have no ids of their own"
    if lost:
        yield f"acknowledged rows are not in the table, such as {min(lost)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built example")
    parser.add_argument("--seconds", type=int, default=30, help="at least 2")
    parser.add_argument("--connections", type=int, default=200)
    parser.add_argument("--deadline-ms", type=int, default=1000)
    parser.add_argument("--ignore-memory", action="store_true", help="for a run under a sanitizer")
    options = parser.parse_args()
    if options.seconds < 2:
        parser.error("--seconds must be at least 2")

    with temporary_database() as database, running_directory() as directory:
        acknowledged = database.folder / "acknowledged"
        ingest = Ingest(options.program, database, directory, deadline_ms=options.deadline_ms)
        with closing(ingest):
            faults = [*hold_load(ingest, database, acknowledged, options),
                      *terminate_under_load(ingest, database, acknowledged, options.connections)]
    for fault in faults:
        print(f"load.py: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

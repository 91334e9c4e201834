#!/usr/bin/env python3
"""Starts the gateway, loads it with wrk, and then sends it SIGTERM under the same load."""

import argparse
import re
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from service import Service

ALLOWED_GROWTH = 1.1


@contextmanager
def wrk(service: Service, connections: int, seconds: int) -> Iterator["subprocess.Popen[str]"]:
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "60s"]
    with subprocess.Popen(
        [*command, f"{service.url}/items/42"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def resident_kib(service: Service) -> int:
    pages = Path(f"/proc/{service.process.pid}/statm").read_text().split()[1]
    return int(pages) * resource.getpagesize() // 1024


def hold_load(service: Service, options: argparse.Namespace) -> Iterator[str]:
    """Yields what is wrong."""
    with wrk(service, options.connections, options.seconds) as load:
        memory = []
        for _ in range(9):
            time.sleep(options.seconds / 10)
            memory.append(resident_kib(service))
        report = load.communicate()[0]
    print(report, f"resident KiB: {memory}", sep="")
    if not re.search(r"\b[1-9]\d* requests in", report):
        yield "wrk completed no request"
    if "Socket errors" in report or "Non-2xx" in report:
        yield "requests failed"
    if not options.ignore_memory and max(memory[3:]) > ALLOWED_GROWTH * max(memory[:3]):
        yield "memory grew after the first third of the run"


def terminate_under_load(service: Service, connections: int) -> Iterator[str]:
    """Yields what is wrong. wrk's later connections are refused, as they should be."""
    service.wait_until(lambda stats: stats["accepted"] == stats["answered"] + stats["cancelled"])
    before = service.stats()
    with wrk(service, connections, 60) as load:
        service.wait_until(lambda stats: stats["answered"] > before["answered"] + 3 * connections)
        service.terminate()
        status, after = service.finish()
        load.send_signal(signal.SIGINT)
        report = load.communicate()[0]
    accepted, answered = (after[count] - before[count] for count in ("accepted", "answered"))
    print(f"SIGTERM under load: accepted {accepted}, answered {answered}, exit status {status}")
    if status != 0 or accepted != answered or "Non-2xx" in report:
        yield "it did not finish what it had accepted"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gateway", help="the program")
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--connections", type=int, default=1000)
    parser.add_argument("--deadline-ms", type=int, default=2000)
    parser.add_argument(
        "--ignore-memory", action="store_true", help="for a short run, or one under a sanitizer"
    )
    options = parser.parse_args()

    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    with closing(Service(options.gateway, options.deadline_ms)) as service:
        faults = [*hold_load(service, options), *terminate_under_load(service, options.connections)]
    for fault in faults:
        print(f"load.py: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

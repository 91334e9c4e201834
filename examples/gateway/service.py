"""Runs the gateway for its tests."""

import http.client
import json
import subprocess
import time
from collections.abc import Callable


class Service:
    """A gateway of its own, on a free port of 127.0.0.1. close() ends it."""

    def __init__(self, program: str, deadline_ms: int) -> None:
        self.process = subprocess.Popen(
            [program, "0", str(deadline_ms)], stdout=subprocess.PIPE, text=True
        )
        self.port = int(self.read_line().rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"

    def read_line(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        return line.strip()

    def stats(self) -> dict[str, int]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET", "/stats")
            return dict(json.load(connection.getresponse()))
        finally:
            connection.close()

    def wait_until(self, condition: Callable[[dict[str, int]], bool]) -> None:
        give_up = time.monotonic() + 60
        while not condition(stats := self.stats()):
            if time.monotonic() > give_up:
                raise TimeoutError(f"the gateway's counts stay at {stats}")
            time.sleep(0.01)

    def terminate(self) -> None:
        """Sends SIGTERM, and returns once the gateway has stopped accepting."""
        self.process.terminate()
        if (line := self.read_line()) != "draining":
            raise RuntimeError(f"the gateway answered SIGTERM with {line!r}")

    def finish(self) -> tuple[int, dict[str, int]]:
        """Its exit status and its last counts."""
        return self.process.wait(60), dict(json.loads(self.read_line()))

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

#!/usr/bin/env python3
"""Runs ingest on 127.0.0.1, with a PostgreSQL and a directory of devices of its own."""

import argparse
import http.server
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit


def wait_until(condition: Callable[[], object], what: str) -> None:
    give_up = time.monotonic() + 60
    while not condition():
        if time.monotonic() > give_up:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.01)


def tied(ending: signal.Signals, *command: str | Path) -> list[str]:
    """A command that gets the signal `ending` if this script is killed."""
    return ["setpriv", "--pdeathsig", ending.name, *map(str, command)]


def postgres_programs() -> Path:
    """Debian keeps them off PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    found = list(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        raise RuntimeError("PostgreSQL's server is not installed: run scripts/install ingest")
    return max(found, key=lambda path: float(path.parts[-3])).parent


class Database:
    """A new PostgreSQL in `folder`. Other users can reach its port, so it has a password."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "log"
        self.programs = postgres_programs()
        self.process: subprocess.Popen[bytes] | None = None
        self.address = ""
        # The user's own PGHOST and the like must not lead anywhere else.
        self.environment = {name: text for name, text in os.environ.items() if name[:2] != "PG"}
        self.environment["PGPASSWORD"] = secrets.token_hex()
        self.user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.

    def spawn(self, program: str, *arguments: str) -> "subprocess.Popen[bytes]":
        # In a session of its own, so that after Ctrl-C it is still there while ingest drains.
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                tied(signal.SIGQUIT, self.programs / program, "-D", "data", *arguments),
                cwd=self.folder, env=self.environment, stdout=log, stderr=log,
                user=self.user, group=self.folder.stat().st_gid if self.user else None,
                extra_groups=[] if self.user else None, start_new_session=True)
        return self.process

    def create(self) -> None:
        password = self.folder / "password"
        password.write_text(self.environment["PGPASSWORD"])
        if self.user:
            for path in (password, self.folder):
                shutil.chown(path, self.user, pwd.getpwnam(self.user).pw_gid)
        options = "-U ingest -A scram-sha-256 --pwfile=password -E UTF8 --no-locale --no-sync"
        if self.spawn("initdb", *options.split()).wait() != 0:
            raise RuntimeError(f"initdb has failed:\n{self.log.read_text()}")

    def start(self) -> None:
        for _ in range(3):  # Something else may take the port first.
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            self.address = f"hostaddr=127.0.0.1 port={port} user=ingest dbname=postgres"
            server = self.spawn("postgres", "-h", "127.0.0.1", "-p", str(port), "-k", "")
            wait_until(lambda: server.poll() is not None or self.is_ready(), "PostgreSQL")
            if server.poll() is None:
                return
        raise RuntimeError(f"PostgreSQL did not start:\n{self.log.read_text()}")

    def is_ready(self) -> bool:
        with suppress(FileNotFoundError):
            return "\nready" in (self.folder / "data/postmaster.pid").read_text()
        return False

    def psql(self) -> list[str]:
        return [str(self.programs / "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", self.address]

    def query(self, sql: str) -> str:
        environment = self.environment | {"PGCLIENTENCODING": "UTF8"}
        output = subprocess.check_output([*self.psql(), "-c", sql], env=environment, timeout=60)
        return output.decode().strip()

    def kill_connections(self) -> int:
        """Ends those of ingest, and gives their number."""
        return int(self.query("select count(pg_terminate_backend(pid)) from pg_stat_activity "
                              "where backend_type = 'client backend' and application_name = ''"))

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()


@contextmanager
def temporary_database() -> Iterator[Database]:
    with tempfile.TemporaryDirectory(prefix="galpi-ingest-") as folder:
        database = Database(Path(folder))
        try:
            database.create()
            database.start()
            yield database
        finally:
            database.stop()


class LookUp(http.server.BaseHTTPRequestHandler):
    """GET /place?device=NAME. The devices slow, broken and unknown misbehave as they are named."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Directory"

    def handle(self) -> None:
        with suppress(ConnectionError):  # The client has cancelled its request.
            super().handle()

    def do_GET(self) -> None:
        device = parse_qs(urlsplit(self.path).query).get("device", ["unknown"])[0]
        self.server.on_call(self.path, self.headers["X-Request-Id"])
        if device == "slow":
            self.rfile.read()  # Until the client hangs up.
            self.server.hang_ups.release()
            return
        place = f"near {device}".encode()
        self.send_response({"unknown": 404, "broken": 500}.get(device, 200))
        self.send_header("Content-Length", str(len(place)))
        self.end_headers()
        self.wfile.write(place)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


class Directory(http.server.ThreadingHTTPServer):
    """A stand-in for the service that knows where each device is."""

    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), LookUp)
        self.url = f"http://127.0.0.1:{self.server_port}/place"
        self.on_call: Callable[[str, str], object] = lambda target, request_id: None
        self.hang_ups = threading.Semaphore(0)


@contextmanager
def running_directory() -> Iterator[Directory]:
    with Directory() as directory:
        threading.Thread(target=directory.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield directory
        finally:
            directory.shutdown()


class Ingest:
    """The program, which is listening once this has been made. close() ends it."""

    def __init__(self, program: str, database: Database, directory: Directory, *,
                 port: int = 0, deadline_ms: int, rate: int = 1_000_000) -> None:
        command = [program, database.address, directory.url, *map(str, (port, deadline_ms, rate))]
        self.process = subprocess.Popen(
            tied(signal.SIGKILL, *command), env=database.environment, stdout=subprocess.PIPE,
            text=True, start_new_session=True)
        self.url = self.read_line().removeprefix("listening on ")
        if not self.url:
            raise RuntimeError(f"ingest has ended with status {self.process.wait()}")
        self.port = int(self.url.rpartition(":")[2])

    def read_line(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        return line.strip()

    def terminate(self) -> None:
        """Sends SIGTERM, and returns once it has stopped accepting."""
        self.process.terminate()
        self.read_line()

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


def serve(options: argparse.Namespace) -> int:
    with temporary_database() as database, running_directory() as directory, ExitStack() as stack:
        ingest = Ingest(options.program, database, directory, port=options.port,
                        deadline_ms=options.deadline_ms, rate=options.rate)
        stack.callback(ingest.close)
        with suppress(KeyboardInterrupt, subprocess.TimeoutExpired):
            print(f"listening on {ingest.url} for {options.seconds} s, or until Ctrl-C. Try:\n"
                  f"  curl -d 'too warm' '{ingest.url}/events?device=fridge'\n"
                  f"  curl {ingest.url}/metrics", flush=True)
            ingest.process.wait(options.seconds)
        ingest.terminate()
        status = ingest.process.wait()
        print("rows in the table:", database.query("select count(*) from events"))
    return status


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the built example")
    parser.add_argument("--port", type=int, default=8080, help="0 is any free one")
    parser.add_argument("--deadline-ms", type=int, default=2000)
    parser.add_argument("--rate", type=int, default=1000, help="requests a second")
    parser.add_argument("--seconds", type=int, default=600, help="after which it stops")
    options = parser.parse_args()
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        return serve(options)
    except (RuntimeError, OSError, KeyboardInterrupt) as error:
        print(f"serve.py: {str(error) or 'interrupted'}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())

"""ingest_test.py PROGRAM: uses ingest as its clients do, with a real PostgreSQL."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import unittest
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from load import replies
from serve import Ingest, running_directory, temporary_database, wait_until

PROGRAM = sys.argv.pop(1)
BLOCKED = "from pg_stat_activity where wait_event_type = 'Lock'"


def event(device: str = "fridge", body: bytes = b"warm") -> bytes:
    head = f"POST /events?device={quote(device, safe='')} HTTP/1.1\r\nContent-Length: {len(body)}"
    return head.encode() + b"\r\n\r\n" + body


def reply_on(client: socket.socket) -> tuple[int, dict]:
    with http.client.HTTPResponse(client) as response:
        response.begin()
        return response.status, json.load(response)


class IngestTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.database = cls.enterClassContext(temporary_database())

    def start(self, deadline_ms=100_000, **options):
        self.database.query("set client_min_messages = error; drop table if exists events")
        self.directory = self.enterContext(running_directory())
        self.calls = []
        self.directory.on_call = lambda *call: self.calls.append(call)
        self.ingest = Ingest(PROGRAM, self.database, self.directory, deadline_ms=deadline_ms,
                             **options)
        self.addCleanup(self.ingest.close)
        self.clients = []

    def tearDown(self):
        for client in self.clients:
            client.close()
        self.ingest.terminate()
        self.assertEqual(self.ingest.process.wait(60), 0)

    def send(self, data):
        self.clients.append(socket.create_connection(("127.0.0.1", self.ingest.port), timeout=60))
        self.clients[-1].sendall(data)
        return self.clients[-1]

    def status_of(self, data):
        return reply_on(self.send(data))[0]

    def rows(self):
        return json.loads(self.database.query("select json_agg(events) from events") or "[]")

    def await_blocked(self, count):
        wait_until(lambda: int(self.database.query(f"select count(*) {BLOCKED}")) == count,
                   f"{count} blocked statements")

    @contextmanager
    def locked_table(self):
        with subprocess.Popen(self.database.psql(), env=self.database.environment, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as psql:
            print("begin; lock events; select 'locked';", file=psql.stdin, flush=True)
            self.assertEqual(psql.stdout.readline(), "locked\n")
            yield

    def test_text_reaches_the_url_and_the_table_as_text(self):
        self.start()
        device, body = "../a b+&device=c#%00\r\n낮", "'); drop table events; -- $1 \\ \"잠\""
        status, reply = reply_on(self.send(event(device, body.encode())))
        self.assertEqual(status, 201)
        self.assertEqual(self.calls, [(f"/place?device={quote(device, safe='')}", reply["id"])])
        self.assertEqual(self.rows(), [
            {"id": reply["id"], "device": device, "place": f"near {device}", "body": body}])

    def test_accepts_a_query_string_and_empty_lines(self):
        self.start()
        client = self.send(b"\r\n" + event() + b"\r\n")
        self.assertEqual(reply_on(client)[0], 201)
        client.sendall(b"\r\n" + event().replace(b"?", b"?unused&x=1&"))
        self.assertEqual(reply_on(client)[0], 201)
        client.sendall(b"GET /metrics?format=text HTTP/1.0\r\n\r\n")
        with client.makefile() as stream:
            self.assertRegex(stream.read(), r'(?s)text/plain.*\ngalpi_.*{status="201"} 2\n')

    def test_refuses_bad_requests_and_goes_on(self):
        self.start()
        for status, request in [
            (400, b"\x00\xff not HTTP\r\n\r\n"),
            (400, event(device="")),
            (400, event(device="a\0b")),
            (400, event().replace(b"fridge", b"%ff")),
            (400, event().replace(b"fridge", b"%f")),
            *((400, event(body=body))
              for body in (b"a\0b", b"\xc3", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80")),
            (404, event("unknown")),
            (404, b"GET /other HTTP/1.1\r\n\r\n"),
            (405, b"GET /events HTTP/1.1\r\n\r\n"),
            (413, event(body=b"a" * 9000)),
            (502, event("broken")),
            (201, event()),
        ]:
            with self.subTest(request=request[:70]):
                self.assertEqual(self.status_of(request), status)
        self.assertEqual(len(self.rows()), 1)

    def test_limits_the_rate(self):
        self.start(rate=1)
        self.assertEqual(self.status_of(event()), 201)
        wait_until(lambda: self.status_of(event()) == 429, "a refusal")
        self.assertEqual(len(self.rows()), replies(self.ingest)["201"])

    def test_requests_share_one_fetch_and_their_rows_share_batches(self):
        self.start()
        may_answer = threading.Event()
        self.directory.on_call = lambda *call: (self.calls.append(call), may_answer.wait(60))
        clients = [self.send(event(body=b"a" * 8000)) for _ in range(100)]
        for _ in range(20):  # Each takes a turn of the loop, in which the others get on.
            replies(self.ingest)
        may_answer.set()
        self.assertEqual([reply_on(client)[0] for client in clients], [201] * 100)
        self.assertEqual(len(self.calls), 1)
        batches, rows = self.database.query(
            "select count(distinct xmin::text), count(*) from events").split("|")
        self.assertEqual(rows, "100")
        self.assertLess(int(batches), 100)

    def test_a_deadline_ends_the_fetch(self):
        self.start(deadline_ms=500)
        self.assertEqual(self.status_of(event("slow")), 504)
        self.assertTrue(self.directory.hang_ups.acquire(timeout=60))

    def test_a_client_that_goes_away_ends_the_fetch(self):
        self.start()
        client = self.send(event("slow"))
        wait_until(lambda: self.calls, "the fetch")
        client.close()
        self.assertTrue(self.directory.hang_ups.acquire(timeout=60))

    def test_a_deadline_cancels_the_statement_on_the_server(self):
        self.start(deadline_ms=1000)
        logged = len(self.database.log.read_text())
        with self.locked_table():
            self.assertEqual(self.status_of(event()), 504)
            wait_until(lambda: "canceling statement due to user request"
                       in self.database.log.read_text()[logged:], "the server to cancel")
            self.await_blocked(0)
        self.assertEqual(self.rows(), [])
        wait_until(lambda: self.status_of(event()) == 201, "a row to be stored")

    def test_serves_and_stops_while_the_server_does_not_answer_a_cancel(self):
        self.start(deadline_ms=1000)
        with self.locked_table():
            self.database.process.send_signal(signal.SIGSTOP)  # It takes no new connection.
            try:
                self.assertEqual(self.status_of(event()), 504)
                self.assertEqual(replies(self.ingest), {"504": 1})
                self.tearDown()
            finally:
                self.database.process.send_signal(signal.SIGCONT)

    def test_a_batch_outlives_its_connection(self):
        self.start()
        self.assertEqual(self.database.kill_connections(), 1)  # While it is idle.
        with self.locked_table():
            client = self.send(event())
            self.await_blocked(1)
            self.database.query(f"select pg_terminate_backend(pid, 60000) {BLOCKED}")
        self.assertEqual(reply_on(client)[0], 201)
        self.assertEqual(len(self.rows()), 1)

    def test_a_row_that_is_refused_is_not_acknowledged(self):
        self.start()
        self.database.query("alter table events add check (false)")
        self.assertEqual(self.status_of(event()), 503)

    def test_sigterm_lets_a_request_finish(self):
        self.start()
        with self.locked_table():
            client = self.send(event())
            self.await_blocked(1)
            self.ingest.terminate()
        self.assertEqual(reply_on(client)[0], 201)
        client.close()
        self.assertEqual(self.ingest.process.wait(60), 0)
        self.assertEqual(len(self.rows()), 1)


class ServeTest(unittest.TestCase):
    def test_stops_by_itself_and_leaves_nothing(self):
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o711)  # Under root, the database runs as another user.
            script = Path(__file__).with_name("serve.py")
            printed = subprocess.check_output(
                [sys.executable, script, PROGRAM, "--port=0", "--seconds=0"],
                env=os.environ | {"TMPDIR": folder}, text=True, timeout=60)
            self.assertRegex(printed, re.compile("^listening on .*rows in the table: 0$", re.S))
            self.assertEqual(os.listdir(folder), [])


if __name__ == "__main__":
    unittest.main()

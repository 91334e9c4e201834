"""gateway_test.py PROGRAM: uses the gateway as its clients do."""

import json
import re
import socket
import subprocess
import sys
import unittest

from service import Service

PROGRAM = sys.argv.pop(1)


def request_for(target: str, more: str = "") -> bytes:
    return f"GET {target} HTTP/1.1\r\nHost: 127.0.0.1\r\n{more}\r\n".encode()


def read_to_end(client: socket.socket) -> bytes:
    with client.makefile("rb") as stream:
        return stream.read()


class GatewayTest(unittest.TestCase):
    def start(self, deadline_ms: int = 100_000) -> None:
        self.service = Service(PROGRAM, deadline_ms)
        self.addCleanup(self.service.close)

    def assert_clean_exit(self) -> None:
        self.service.terminate()
        self.assertEqual(self.service.finish()[0], 0)

    def curl(self, target: str) -> tuple[int, object]:
        command = ["curl", "-q", "-sS", "--noproxy", "*", "-w", "\n%{http_code}"]
        body, status = subprocess.check_output([*command, self.service.url + target]).splitlines()
        return int(status), json.loads(body)

    def send(self, data: bytes) -> socket.socket:
        client = socket.create_connection(("127.0.0.1", self.service.port), timeout=60)
        self.addCleanup(client.close)
        client.sendall(data)
        return client

    def test_answers_curl_and_retries(self) -> None:
        self.start()
        self.assertEqual(
            self.curl("/items/42"), (200, {"item": 42, "price": 15, "stock": 15, "reviews": 21})
        )
        self.assertEqual(self.curl("/items/7")[0], 200)
        self.assertEqual(self.service.stats()["back_end_calls"], 3 + 5)
        self.assertEqual(self.curl("/items/13")[0], 502)
        self.assertEqual(self.curl("/items/many")[0], 404)
        self.assert_clean_exit()

    def test_missed_deadline(self) -> None:
        self.start(deadline_ms=50)
        self.assertEqual(self.curl("/items/0")[0], 504)
        self.assert_clean_exit()

    def test_cancels_the_work_of_a_client_that_goes_away(self) -> None:
        self.start()
        client = self.send(request_for("/items/0"))
        self.service.wait_until(lambda stats: stats["back_end_calls"] == 3)
        client.close()
        self.service.wait_until(lambda stats: stats["cancelled"] == 1)
        self.assert_clean_exit()

    def test_requests_sent_ahead_are_answered_in_order(self) -> None:
        self.start()
        requests = request_for("/items/1") + request_for("/items/2", "Connection: close\r\n")
        self.assertRegex(read_to_end(self.send(requests)), rb'(?s)"item":1,.*"item":2,')

    def test_accepts_a_query_string(self) -> None:
        self.start()
        for query in ("?", "?fresh", "?a=1&&b=%2F?+&a=2"):
            self.assertEqual(self.curl("/items/42" + query), self.curl("/items/42"))
        self.assertEqual(self.curl("/stats?pretty=1")[0], 200)
        for query in ("?a=%", "?a=%4", "?%zz=1", "?a=%-1"):
            self.assertEqual(self.curl("/items/42" + query)[0], 400)
        self.assert_clean_exit()

    def test_accepts_empty_lines_between_requests(self) -> None:
        self.start()
        client = self.send(b"\r\n" + request_for("/items/1") + b"\r\n\r")
        self.service.wait_until(lambda stats: stats["answered"] == 1)
        client.sendall(b"\n" + request_for("/items/2") + b"\n" + request_for("/items/3") + b"\r\n")
        self.service.wait_until(lambda stats: stats["answered"] == 3)
        self.assert_clean_exit()  # The last empty line has begun no request that it waits for.
        self.assertEqual(re.findall(rb"HTTP/1.1 (\d+)", read_to_end(client)), [b"200"] * 3)

    def test_refuses_bad_requests_and_goes_on(self) -> None:
        self.start()
        for status, request in [
            (400, b"\x00\xff not HTTP\r\n\r\n"),
            (400, request_for("/items/1", "Content-Length: few\r\n")),
            (405, b"DELETE /items/1 HTTP/1.1\r\n\r\n"),
            (413, request_for("/items/1", "Content-Length: 1000000000\r\n")),
            (413, request_for("/items/1", "Transfer-Encoding: chunked\r\n") + b"ffffff\r\nabc"),
            (431, request_for("/items/1", f"Cookie: {'a' * 20_000}\r\n")),
        ]:
            with self.subTest(request=request[:70]), self.send(request) as client:
                self.assertEqual(read_to_end(client)[:12], b"HTTP/1.1 %d" % status)
        self.assertEqual(self.curl("/items/1")[0], 200)
        self.assert_clean_exit()

    def test_sigterm_finishes_a_request_and_closes_an_idle_connection(self) -> None:
        self.start()
        idle = self.send(b"")
        request = request_for("/items/1")
        busy = self.send(request[:10])
        self.service.stats()  # Connections are accepted in order, so those two have been.
        self.service.terminate()
        busy.sendall(request[10:])
        self.assertRegex(read_to_end(busy), rb"(?s)^HTTP/1.1 200 .*Connection: close")
        self.assertEqual(read_to_end(idle), b"")
        self.assertEqual(self.service.finish()[0], 0)


if __name__ == "__main__":
    unittest.main()

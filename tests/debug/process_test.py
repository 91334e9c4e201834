"""process_test.py SUBJECT: the JSON dump, the dump on a signal, and GALPI_TRACE."""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections import Counter
from pathlib import Path
from typing import Any

SUBJECT = sys.argv.pop(1)
AWKWARD_NAME = 'say "hi"\\\n\t갈피\ufffd'


def run(scene: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [SUBJECT, scene],
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )


def start_stuck(**environment: str) -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        [SUBJECT, "stuck"],
        env=os.environ | environment,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        encoding="utf-8",
    )
    assert process.stdout and process.stdout.readline() == "stuck\n"
    return process


class Dump(unittest.TestCase):
    def test_json_keeps_names_and_links_waiters_to_their_holder(self) -> None:
        entries = json.loads(run("json").stdout)["coroutines"]
        [holder] = [entry for entry in entries if entry["names"] == [AWKWARD_NAME]]
        [waiters] = [entry for entry in entries if entry["count"] == 5]
        self.assertEqual(waiters["waits"], [{"for": "a mutex", "holder": holder["id"]}])
        self.assertEqual(waiters["parent"], holder["parent"])
        self.assertEqual((waiters["state"], waiters["dispatcher"]), ("waiting", "event loop"))
        [call] = waiters["stack"]
        self.assertIn("hold", call["function"])
        source = Path(__file__).with_name(Path(call["file"]).name).read_text(encoding="utf-8")
        self.assertIn("mutex.lock()", source.split("\n")[call["line"] - 1])

    def test_a_signal_dumps_a_program_whose_dispatchers_are_all_stuck(self) -> None:
        with start_stuck() as process:
            assert process.stderr
            process.send_signal(signal.SIGUSR1)
            first_line = process.stderr.readline()
            assert process.stdin
            process.stdin.close()
            dump = first_line + process.stderr.read()
        self.assertRegex(dump, r'"sleeper" on event loop.*\n +waits for a delay of')
        self.assertRegex(dump, r'"hog" on cpu.*\n +is queued or running')
        self.assertEqual(process.returncode, 0)


class Trace(unittest.TestCase):
    def setUp(self) -> None:
        self.file = Path(self.enterContext(tempfile.TemporaryDirectory())) / "trace.json"

    def trace_of(self, scene: str) -> Any:
        run(scene, GALPI_TRACE=str(self.file))
        return json.loads(self.file.read_text(encoding="utf-8"))

    def test_each_thread_has_a_track_and_each_turn_a_slice(self) -> None:
        events = self.trace_of("ping-pong")
        tracks = {e["tid"]: e["args"]["name"] for e in events if e.get("name") == "thread_name"}
        slices = [event for event in events if event["ph"] == "B"]
        self.assertLessEqual({each["tid"] for each in slices}, set(tracks))
        senders = {tracks[each["tid"]][:3] for each in slices if each["name"] == AWKWARD_NAME}
        self.assertEqual(senders, {"cpu"})
        # A pool's thread may still be leaving its last turn when the program exits.
        [main] = {each["tid"] for each in slices if each["name"] == "receiver"}
        phases = Counter(event["ph"] for event in events if event.get("tid") == main)
        self.assertEqual(phases["B"], phases["E"])

    def test_an_arrow_leads_from_the_waker_to_each_turn(self) -> None:
        running: dict[int, list[str]] = {}
        wakers: dict[str, tuple[str, float]] = {}
        arrows: Counter[tuple[str, str]] = Counter()
        for event in self.trace_of("ping-pong")[1:]:
            slices = running.setdefault(event["tid"], ["outside"])
            if event["ph"] == "B":
                slices.append(event["name"])
            elif event["ph"] == "E":
                slices.pop()
            elif event["ph"] == "s":
                self.assertNotIn(event["id"], wakers)
                wakers[event["id"]] = slices[-1], event["ts"]
            elif event["ph"] == "f":
                waker, woken_at = wakers.pop(event["id"])
                self.assertLessEqual(woken_at, event["ts"])
                arrows[waker, slices[-1]] += 1
        self.assertEqual(wakers, {})
        self.assertGreater(arrows[AWKWARD_NAME, "receiver"] + arrows["receiver", AWKWARD_NAME], 0)

    def test_memory_does_not_grow_with_the_trace(self) -> None:
        # AddressSanitizer would otherwise hold on to what has been freed.
        options = "quarantine_size_mb=0:detect_stack_use_after_return=0"
        growth = int(run("turns", GALPI_TRACE=str(self.file), ASAN_OPTIONS=options).stdout) * 1024
        self.assertLess(growth, self.file.stat().st_size / 4)

    def test_a_program_that_hangs_and_is_killed_leaves_its_last_events(self) -> None:
        with start_stuck(GALPI_TRACE=str(self.file)) as process:
            while '"hog"' not in (text := self.file.read_text()) or not text.endswith("}"):
                time.sleep(0.05)
            process.kill()
        self.assertIn("sleeper", [event.get("name") for event in json.loads(text + "]")])

    def test_a_file_that_cannot_be_written_is_reported_once(self) -> None:
        for path, reason in (str(self.file / "below"), "No such file"), ("/dev/full", "No space"):
            with self.subTest(path):
                result = run("ping-pong", GALPI_TRACE=path)
                self.assertEqual(result.stdout, "done\n")
                [message] = result.stderr.splitlines()
                self.assertIn(f"{path} cannot be written: {reason}", message)

    def test_a_closed_pipe_or_a_limit_on_its_size_does_not_kill_the_program(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        for path, reason in (f"/dev/fd/{writer}", "Broken pipe"), (str(self.file), "too large"):
            with self.subTest(reason):
                result = subprocess.run(
                    [SUBJECT, "ping-pong"],
                    env=os.environ | {"GALPI_TRACE": path},
                    capture_output=True,
                    encoding="utf-8",
                    check=True,
                    pass_fds=[writer],
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
                )
                [message] = result.stderr.splitlines()
                self.assertIn(reason, message)


if __name__ == "__main__":
    unittest.main()

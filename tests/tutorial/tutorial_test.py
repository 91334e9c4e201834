"""The tutorial's programs print what the page shows."""

import functools
import http.server
import os
import re
import signal
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

import listings

PROJECT = Path(os.environ["PROJECT"])


class Transcripts(unittest.TestCase):
    def test_each_command_prints_what_follows_it(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (home / ".local/bin").mkdir(parents=True)
        (home / ".local/bin/galpi").symlink_to(os.environ["GALPI"])
        (home / ".local/include").symlink_to(listings.PAGE.parents[1] / "include")
        for transcript in listings.transcripts():
            with self.subTest(transcript.command):
                # The linter writes its findings to standard error, and a program only its progress.
                is_linter = "galpi check" in transcript.command
                run = subprocess.run(
                    ["bash", "-c", transcript.command],
                    cwd=PROJECT,
                    env={**os.environ, "HOME": str(home)},
                    capture_output=True,
                    text=True,
                )
                printed = run.stderr if is_linter else run.stdout
                self.assertEqual(self.without_folder(printed), transcript.output, run.stderr)
                self.assertEqual(run.returncode, 1 if is_linter else 0)

    def test_each_step_has_a_command(self):
        commands = [transcript.command for transcript in listings.transcripts()]
        steps = [Path(name).stem for name in listings.files() if name.startswith("step")]
        self.assertTrue(steps)
        for step in steps:
            self.assertIn(f"build/{step}", commands)

    @staticmethod
    def without_folder(text):
        return re.sub(r"\S*tutorial/sitewatch/", "", text)


class Sitewatch(unittest.TestCase):
    def serve(self, folder):
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return server.server_port

    def test_reports_a_new_page_and_stops_on_ctrl_c(self):
        site = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (site / "site.hpp").touch()
        command = [PROJECT / "build/sitewatch", str(self.serve(site)), "/site.hpp", "/news.txt"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        program = self.enterContext(subprocess.Popen(command, text=True, **pipes))
        self.addCleanup(program.kill)

        def first_report_with(verdict):
            # On a busy machine, a round of checks may be too slow.
            while True:
                report = program.stdout.readline() + program.stdout.readline()
                self.assertTrue(report, "it has ended")
                if "too slow" not in report and verdict in report:
                    return report

        printed = first_report_with("/news.txt is down")
        program.send_signal(signal.SIGUSR1)
        self.assertIn("#1", program.stderr.readline())
        (site / "news.txt").touch()
        printed += first_report_with("/news.txt is up")
        program.send_signal(signal.SIGINT)
        printed += program.stdout.readlines()[-1]
        self.assertEqual(program.wait(), 0)
        self.assertEqual([printed], listings.blocks("text"))


if __name__ == "__main__":
    unittest.main()

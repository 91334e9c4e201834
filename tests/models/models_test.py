"""Checks each model with Spin, named by SPIN, and shows that each check fails on a planted bug."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path


def first_broken_check(model: str, *macros: str, optimise: bool = False) -> str | None:
    """Searches every state of the model, and gives the name of the first check that fails."""
    compiler = os.environ["CC"]
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: str) -> str:
            return subprocess.run(
                command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True
            ).stdout

        Path(folder, "model.pml").write_bytes(Path(__file__).with_name(model).read_bytes())
        spin = [os.environ["SPIN"], f"-P{compiler} -E -x c", *(f"-D{name}" for name in macros)]
        run(*spin, "-a", "model.pml")
        run(compiler, "-w", "-O1" if optimise else "-O0", "-DSAFETY", "-o", "pan", "pan.c")
        report = run("./pan", "-E", "-n", "-m100000", "-w22")
        if "errors: 0" in report:
            if "too small" in report or "not completed" in report:
                raise AssertionError(f"the search was cut short:\n{report}")
            return None
        replay = run(*spin, "-t", "model.pml")
        failure = re.search(r"model\.pml:(\d+), Error: assertion violated", replay)
        if not failure:
            raise AssertionError(report + replay)
        line = Path(folder, "model.pml").read_text().splitlines()[int(failure[1]) - 1]
        return line.partition("assert(")[2].partition(")")[0]


class Model(unittest.TestCase):
    def assert_finds(self, model: str, bugs: dict[str, str], *macros: str) -> None:
        for bug, check in bugs.items():
            with self.subTest(bug):
                self.assertEqual(first_broken_check(model, f"BUG_{bug}", *macros), check)


class WaitState(Model):
    def test_it_holds(self) -> None:
        self.assertIsNone(first_broken_check("wait_state.pml", optimise=True))

    def test_planted_bugs_are_found(self) -> None:
        bugs = {
            "CLAIM_KEEPS_THE_EPOCH": "one_claim_wins",
            "COMMIT_ALWAYS_DISPATCHES": "one_thread_has_it",
            "COMMIT_DELIVERS_LAST": "it_goes_on_after_the_commit",
            "CHANGE_IGNORES_A_PIN": "it_holds_still_for_a_dump",
            "HAND_OFF_IS_NOT_ATOMIC": "no_wake_up_is_lost",
            "PARK_IGNORES_AN_INTERRUPT": "no_cancellation_is_lost",
        }
        self.assert_finds("wait_state.pml", bugs)


class QueueTicket(Model):
    def test_it_holds(self) -> None:
        self.assertIsNone(first_broken_check("queue_ticket.pml", optimise=True))

    def test_planted_bugs_are_found(self) -> None:
        bugs = {
            "A_STALE_TICKET_IS_NOT_RENEWED": "one_turn_for_each_dispatch",
            "RENEWING_IS_NOT_ATOMIC": "no_turn_is_lost",
            "THE_WATCH_ENDS_WHILE_STALE": "one_turn_for_each_dispatch",
            "RUN_IGNORES_THE_TICKET": "one_turn_for_each_dispatch",
            "A_STALE_ENTRY_KEEPS_ITS_SHARE": "no_share_is_left",
            "THE_QUEUE_GETS_NO_SHARE": "it_is_alive",
        }
        self.assert_finds("queue_ticket.pml", bugs)


class LaneSteal(Model):
    def test_it_holds(self) -> None:
        self.assertIsNone(first_broken_check("lane_steal.pml"))

    def test_planted_bugs_are_found(self) -> None:
        bugs = {
            "THE_FLAG_IS_READ_FIRST": "no_child_is_forgotten",
            "THE_FLAG_IS_CLEARED_LAST": "no_child_is_forgotten",
            "GIVING_BACK_QUEUES_NO_JOB": "no_child_is_forgotten",
            "A_CLAIM_IS_NOT_ATOMIC": "the_caller_still_waits",
            "A_STEAL_GOES_UNNOTICED": "every_child_has_begun",
            "THE_LANE_ENDS_WITHOUT_THE_LOCK": "the_caller_still_waits",
        }
        self.assert_finds("lane_steal.pml", bugs)


class PoolSleep(Model):
    def test_it_holds_for_two_workers(self) -> None:
        self.assertIsNone(first_broken_check("pool_sleep.pml", "CLOSES", optimise=True))

    def test_it_holds_for_three_workers(self) -> None:
        self.assertIsNone(
            first_broken_check("pool_sleep.pml", "WORKERS=3", "TASKS=2", optimise=True)
        )

    def test_planted_bugs_are_found(self) -> None:
        bugs = {
            "COUNTS_ARE_READ_BEFORE_THE_PUSH": "no_work_is_forgotten",
            "SURVEY_COMES_BEFORE_THE_COUNTS": "no_work_is_forgotten",
            "LAST_SEARCHER_JUST_LEAVES": "no_work_is_forgotten",
            "NOBODY_WATCHES": "no_work_is_forgotten",
            "SLEEP_IGNORES_PINNED_WORK": "no_pinned_work_is_forgotten",
            "WOKEN_WORKER_IS_NOT_COUNTED": "the_counts_are_right",
            "CLOSE_WAKES_NOBODY": "a_closed_pool_ends",
        }
        self.assert_finds("pool_sleep.pml", bugs, "CLOSES")


if __name__ == "__main__":
    unittest.main()

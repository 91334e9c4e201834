import unittest

from check_api import PROMISED, complaints

CANCEL = "galpi::Job: bool cancel() const noexcept"


class Complaints(unittest.TestCase):
    def test_a_changed_declaration_is_both_gone_and_new(self):
        gone, new = complaints([CANCEL], [CANCEL.replace("bool", "void")])
        self.assertRegex(gone, "^removed or changed.*bool cancel")
        self.assertRegex(new, "^new.*void cancel")

    def test_the_list_reaches_every_part_and_inherited_members(self):
        promised = PROMISED.read_text(encoding="utf-8")
        for part in (CANCEL, "galpi::Channel: void cancel() const", " debounce(", " run_test(",
                     " in_fiber(", " galpi_coro_resume(", " use_task", "JavaObject"):
            self.assertIn(part, promised)


if __name__ == "__main__":
    unittest.main()

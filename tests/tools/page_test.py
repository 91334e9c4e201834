"""The page of `galpi explain`, in headless Chromium, by mouse and by keyboard."""

import unittest
from pathlib import Path

from selenium.webdriver.common.keys import Keys

from browser import LAPTOP, PHONE, Browser
from tool_case import GALPI, ToolCase

WATCHED = Path(__file__).parent / "watched"
TASK = '#include "task.hpp"\n'
LOOP = TASK + """Eager f(int count) {
  long total = 0;
  for (int i = 0; i < count; ++i) co_await Park();
  { short i = 1; co_await Decline(); total += i; }
  std::printf("%ld", total);
  co_await Park();
}
"""
PANES = ("#source", "#outline", "#states", "#layout")


class Page(ToolCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.assertEqual(self.browser.complaints(), [])

    def show(self, source, *options, status=0):
        self.write("in.cpp", source)
        result = self.call(GALPI, "explain", "--format=html", "-o", "page.html", "in.cpp", *options,
                           "--", f"-I{WATCHED}")
        self.assertEqual(result.returncode, status, result.stderr)
        self.reopen(LAPTOP)

    def reopen(self, size, scheme="light"):
        self.browser.open(self.folder / "page.html", size, scheme)

    def sizes(self):
        for size in (LAPTOP, PHONE):
            self.reopen(size)
            yield size

    def lit_labels(self):
        """The labels that are lit in the source, the outline and the diagram."""
        return [sorted(set(self.browser.each(f"{pane} .lit:not([data-member])",
                                             "Number(e.dataset.labels)"))) for pane in PANES[:3]]

    def lit_variables(self):
        """The saved variables that are lit in the source, the outline and the frame."""
        return [sorted(name for name in self.browser.each(selector, "e.dataset.member")
                       if "awaiter" not in name and "temporary" not in name)
                for selector in ("#source .lit.saved", "#outline .lit.saved",
                                 "#layout .pane .lit.saved")]

    def frames(self):
        return self.browser.each(".frame", "[...e.children].map(c => c.textContent).join(' | ')")

    def test_pointing_at_a_label_lights_it_and_what_it_saves_in_every_pane(self):
        self.show(LOOP)
        for size in self.sizes():
            for place in ('#source span[data-labels="1"]:not([data-member])',
                          '#outline [data-labels="1"]:not([data-member])',
                          '#states .state[data-labels="1"]'):
                with self.subTest(size=size, place=place):
                    self.browser.point("h1")
                    self.assertEqual(self.browser.each(".lit"), [])
                    self.browser.point(place)
                    self.assertEqual(self.lit_labels(), 3 * [[1]])
                    self.assertEqual(self.lit_variables(), 3 * [["i", "total"]])
                    self.assertRegex(self.browser.text("#caption"), "^Label 1, on line 4, saves ")
        # It is the loop's `i`, and not the other.
        self.assertEqual(self.browser.each("#source .lit.saved", "e.closest('.line').dataset.line"),
                         ["3", "4"])
        self.browser.point('.badge[data-labels="2"]')
        self.assertEqual(self.browser.each("#source .lit.saved", "e.closest('.line').dataset.line"),
                         ["3", "5"])

    def test_pointing_at_a_variable_lights_the_labels_that_save_it(self):
        self.show(LOOP)
        for pane in ("#source", "#outline", "#layout .pane"):
            self.browser.point(f'{pane} [data-member="total"]')
            self.assertEqual(self.lit_labels(), 3 * [[1, 2]])
            self.assertEqual(self.lit_variables(), 3 * [["total"]])

    def test_a_click_keeps_a_label_lit_until_escape(self):
        self.show(LOOP)
        self.browser.click('.badge[data-labels="3"]')
        self.browser.point("h1")
        self.assertEqual(self.lit_labels(), 3 * [[3]])
        self.browser.press(Keys.ESCAPE)
        self.assertEqual(self.browser.each(".lit"), [])

    def test_the_keyboard_reaches_each_label(self):
        self.show(LOOP)
        for _ in self.sizes():
            self.browser.press(3 * Keys.TAB)  # The filter, the list, and the first label.
            for label, key in enumerate([Keys.TAB, Keys.DOWN, Keys.TAB, Keys.END]):
                self.assertEqual(self.lit_labels(), 3 * [[label]])
                self.browser.press(key)
            self.assertEqual(self.browser.evaluate("document.activeElement.ariaLabel"),
                             "Label 4: final_suspend()")

    def test_the_panes_fit_a_laptop_and_a_phone_in_light_and_dark(self):
        self.show(LOOP.replace("Eager f", "Eager " + 30 * "long_"))
        backgrounds = set()
        for size, scheme in ((LAPTOP, "light"), (PHONE, "dark")):
            self.reopen(size, scheme)
            boxes = [self.browser.each(pane, "e.getBoundingClientRect()")[0] for pane in PANES]
            self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth"), size[0])
            self.assertEqual(len({box["left"] for box in boxes}), 2 if size == LAPTOP else 1)
            self.assertTrue(all(box["height"] > 100 and box["width"] > 300 for box in boxes), boxes)
            self.assertEqual(all(box["bottom"] < size[1] for box in boxes), size == LAPTOP)
            backgrounds.update(self.browser.each("body", "getComputedStyle(e).backgroundColor"))
        self.assertEqual(len(backgrounds), 2)

    def test_source_names_and_values_stay_text(self):
        markup = "</script><!--<script><img src=x onerror=alert(1)>{{script}}"
        lines = ["Eager 갈피(std::string_view 말) {  // 😀 \ufffd",
                 f'\tint 수 = 1; co_await (/* 😀 */ std::puts("{markup}"), Park());',
                 '\tstd::printf("%zu", 수 + 말.size()); }']
        source = "\r\n".join(["\ufeff#include <string_view>", TASK, *lines,
                              f'int main() {{ 갈피("{markup}"); }}'])
        self.show(source.encode().replace("\ufffd".encode(), b"\xff"), "--run")
        self.browser.click("#last")
        self.assertEqual(self.browser.each("#source .line"), lines)
        self.assertEqual(self.browser.each("#source .lit:not(.badge)"),
                         ["말", "수", f'co_await (/* 😀 */ std::puts("{markup}"), Park())'])
        self.assertEqual(self.frames(),
                         [f'갈피 #1 | suspended | at label 1 | 말 = "{markup}" | 수 = 1'])
        for pane in ("#outline", "#states", "#layout"):
            self.assertIn(markup, self.browser.text(pane))
        self.assertEqual(self.browser.each("img, script", "e.tagName"), 2 * ["SCRIPT"])

    def test_500_coroutines_are_listed_by_size_a_batch_at_a_time(self):
        self.show(TASK + "".join(
            f"Eager f{i}() {{ char b[{8 * i + 8}]; co_await Park(); std::puts(b); }}\n"
            for i in range(500)) + "template <class T> Eager unused(T) { co_return; }",
            "--max-frame-size=4000", status=1)
        self.assertEqual(self.browser.each("#list code"), [f"f{i}" for i in range(499, 399, -1)])
        self.assertLess(len(self.browser.each("*", "0")), 1000)
        self.assertIn("Over the budget of 4,000 bytes", self.browser.text("#place"))
        self.browser.click("#more")
        self.browser.press(Keys.DOWN + Keys.ENTER)
        self.assertEqual(self.browser.text("#name"), "f398")
        self.browser.click("#filter")
        self.browser.press("F12")
        self.assertEqual(self.browser.each("#list code"),
                         [f"f{i}" for i in [*range(129, 119, -1), 12]])
        self.browser.click("#list li:last-child button")
        self.assertIn("char b[104]", self.browser.text("#source"))
        self.browser.click("#filter")
        self.browser.press(Keys.END + 3 * Keys.BACKSPACE + "unused" + Keys.ENTER)
        self.assertIn("never instantiates", self.browser.text("#refusal"))
        self.assertIn("Eager unused(T)", self.browser.text("#source"))

    def test_a_file_with_no_coroutine_says_so(self):
        self.show("int main() {}")
        self.assertIn("There is no coroutine here", self.browser.text("#notice"))

    def test_a_run_is_stepped_forwards_and_backwards(self):
        self.show((WATCHED / "resumptions.cpp").read_text(), "--run")
        for _ in self.sizes():
            self.browser.click("#next")
            self.browser.press(5 * Keys.RIGHT)
            self.assertEqual(self.browser.text("#count"), "Step 7 of 21")
            self.assertRegex(self.browser.text("#story"), "root #1 hands over .* leaf #2 starts")
            at_seven = ["root #1 | suspended | at label 1 | count = 2",
                        "leaf #2 | running on thread 1 | from label 0 | depth = 1"]
            self.assertEqual(self.frames(), at_seven)
            self.assertEqual((self.browser.text("#name"), self.lit_labels()), ("leaf", 3 * [[0]]))

            self.browser.click('.frame[data-frame="0"]')
            self.assertEqual((self.browser.text("#name"), self.lit_labels()), ("root", 3 * [[1]]))
            self.assertEqual(self.browser.text('.member[data-member="count"] .value'), "= 2")

            self.browser.click("#last")
            self.assertIn("root #1 is destroyed while it waits at label 2",
                          self.browser.text("#story"))
            self.browser.press(4 * Keys.LEFT)
            self.assertRegex(self.browser.text("#story"),
                             "^thread 2 eager #3 resumes at label 1, called from inside root #1")
            self.assertEqual(self.browser.each(".frame .status"),
                             ["on the stack", "running on thread 2"])
            self.browser.press(9 * Keys.LEFT)
            self.browser.click("#back")
            self.assertEqual(self.frames(), at_seven)

            self.browser.click('.frame[data-frame="0"]')
            self.browser.click("#follow")
            self.browser.press(Keys.RIGHT)
            self.assertRegex(self.browser.text("#story"), "so root #1 resumes at label 1")

    def test_a_run_that_was_cut_and_crashed_says_so_and_draws_few_frames(self):
        self.show(TASK + """Eager f(int i) { co_await Park(); }
            int main() { for (int i = 0; i < 9999; ++i) f(i); __builtin_trap(); }""", "--run")
        self.assertRegex(self.browser.text("#notice"),
                         "was cut after 10,000 events.* The program was ended by a signal")
        self.browser.click("#last")
        self.assertIn("The recording was cut here", self.browser.text("#story"))
        self.assertEqual(self.frames()[-1], "f #2000 | suspended | at label 1 | i = 1999")
        self.assertLess(len(self.browser.each("*", "0")), 1000)


if __name__ == "__main__":
    unittest.main()

"""check_api_test.py LIST_API INCLUDE_DIRS: the check sees changes to a copy of the headers."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import check_api
from comments import as_markdown
from declarations import read_api
from reference import reference_pages

INCLUDE = Path(__file__).resolve().parents[2] / "include"
PROMISED = check_api.PROMISED.read_text(encoding="utf-8").splitlines()

# Each changes what a function returns, and leaves its declaration as it is.
CHANGED_RESULTS = {
    "current_time()": ("time/clock.hpp", "detail::Ask<detail::time_of>()", "Task<Duration>()"),
    "string_pool.acquire()": (
        "service/resource_pool.hpp", "ReturnableTask<Borrowing>(Borrowing(owner_.borrow()))", "1"),
    "flow_of<int>()": (
        "flow/sources.hpp", "flow<T>([](FlowCollector<T>& /*out*/) {})", "flow_of(1L)"),
    "outcome_of(int_task())": (
        "job/cancellation.hpp", "detail::OutcomeOf<A>(std::forward<A>(awaitable))",
        "detail::OutcomeOf<Task<long>>(Task<long>())"),
    "ints | flows::count()": ("flow/terminals.hpp", "std::size_t{0}, add_one", "0, add_one"),
    "ints | flows::with_index()": (
        "flow/transform.hpp", "add_stage<IndexedValue<FlowElement<Up>>>", "add_stage<long>"),
}
CHANGED_DECLARATION = ("job/job.hpp", "void join_blocking() const", "int join_blocking() const")
NEW_FUNCTIONS = """
namespace galpi {
inline auto new_plain() { return 1; }
inline const auto& new_reference() { return unlimited; }
template <class T> decltype(auto) new_template(T& value) { return value; }
auto new_abbreviated(auto value) { return value; }
template <class T> struct NewClass {
  auto new_member() { return T(); }
  friend auto operator<=>(const NewClass&, const NewClass&) = default;
};
inline auto stated_result() -> int { return 1; }
template <class T> auto only_refuses(T /*value*/) { static_assert(sizeof(T) == 0); }
}
"""


def change_headers(galpi):
    def replace(header, old, new):
        text = (galpi / header).read_text(encoding="utf-8")
        assert old in text, f"{header} no longer has: {old}"
        (galpi / header).write_text(text.replace(old, new), encoding="utf-8")

    for change in [*CHANGED_RESULTS.values(), CHANGED_DECLARATION]:
        replace(*change)
    replace("flow/detail/stage.hpp", "StagedFlow", "RenamedFlow")
    with (galpi / "time/retry.hpp").open("a", encoding="utf-8") as header:
        header.write(NEW_FUNCTIONS)


class ChangedHeaders(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        copy = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "include"
        shutil.copytree(INCLUDE, copy)
        change_headers(copy / "galpi")
        cls.api = read_api(sys.argv[1], [str(copy), *sys.argv[2].split(":")])
        cls.changes = check_api.changes(PROMISED, check_api.promises(cls.api))
        cls.broken = [line for line in cls.changes if line.startswith("removed or changed")]

    def test_a_changed_deduced_type_breaks_a_promise(self):
        for call in CHANGED_RESULTS:
            with self.subTest(call):
                self.assertTrue(any(call in line for line in self.broken), self.broken)

    def test_a_changed_declaration_is_both_gone_and_new(self):
        gone, new = [line for line in self.changes if "join_blocking" in line]
        self.assertRegex(gone, "^removed or changed.*void join_blocking")
        self.assertRegex(new, "^new.*int join_blocking")

    def test_a_renamed_detail_type_breaks_nothing(self):
        changed = [*CHANGED_RESULTS, "join_blocking"]
        self.assertEqual([line for line in self.broken if not any(c in line for c in changed)], [])

    def test_each_new_function_with_a_deduced_type_needs_a_sample(self):
        names = ["new_plain", "new_reference", "new_template", "new_abbreviated", "new_member",
                 "operator<=>"]
        complaints = check_api.unseen_types(self.api)
        self.assertEqual(len(complaints), len(names), complaints)
        for name, complaint in zip(names, complaints):
            self.assertRegex(complaint, f"add a call to tests/api/samples.hpp.* {name}")

    def test_the_reference_shows_the_real_type_and_no_refusal(self):
        pages = reference_pages(self.api)
        self.assertIn("// current_time() returns Task<Duration>", pages["reference/time.md"])
        self.assertIn("## `stated_result`", pages["reference/time.md"])
        self.assertNotIn("only_refuses", pages["reference/time.md"])

    def test_a_member_for_extending_is_only_on_that_page(self):
        pages = reference_pages(self.api)
        self.assertEqual([name for name, text in pages.items() if "bool add_listener(" in text],
                         ["reference/own-operators.md"])


class Promises(unittest.TestCase):
    def test_the_list_reaches_every_part_and_inherited_members(self):
        for part in ("galpi::Channel: void cancel() const", " debounce(", " run_test(",
                     " in_fiber(", " galpi_coro_resume(", " use_task", "JavaObject",
                     "friend Context operator+("):
            self.assertIn(part, "\n".join(PROMISED))


class Pages(unittest.TestCase):
    def test_a_stale_a_missing_and_an_orphaned_page_fail_until_they_are_written(self):
        docs = Path(self.enterContext(tempfile.TemporaryDirectory()))
        check_api.write_pages(docs, {"reference/stale.md": "old", "reference/orphan.md": "old"})
        pages = {"reference/stale.md": "new", "reference/missing.md": "new"}
        self.assertEqual([line.split()[0] for line in check_api.stale_pages(docs, pages)],
                         [f"docs/reference/{name}.md" for name in ("stale", "missing", "orphan")])
        check_api.write_pages(docs, pages)
        self.assertEqual(check_api.stale_pages(docs, pages), [])

    def test_a_comment_keeps_its_code_and_lists_its_contract(self):
        comment = "/// Gives a Task<T>, if n < 2.\n///\n/// Throws: Misuse from\n///   cancel()."
        self.assertEqual(as_markdown(comment), ["Gives a `Task<T>`, if n &lt; 2.",
                                                "- **Throws:** Misuse from `cancel()`."])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])

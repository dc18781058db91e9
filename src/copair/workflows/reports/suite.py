"""The rows of a build's or a run's report that say what came of testing the tests."""

from copair.workflows.build.model import NewTests, OldTests
from copair.workflows.build.suite import wording
from copair.workflows.reports.ask import OUTPUT_LINES


def suite_rows(old_tests: OldTests | None, new_tests: NewTests | None) -> list[tuple[str, str]]:
    rows = []
    if old_tests:
        lines = [wording.of_old_tests(old_tests)]
        if not old_tests.passed:
            lines += [wording.of_ruling(old_tests), *old_tests.output.splitlines()[-OUTPUT_LINES:]]
        rows.append(("Old tests", "\n".join(lines)))
    if new_tests:
        rows.append(("New tests", wording.of_new_tests(new_tests)))
    return rows

"""Runs the checks on the two halves of a change, and says what came of it."""

import re

from copair.base.secrets import mask
from copair.workflows.build.model import NewTests, NewTestsOutcome, OldTests
from copair.workflows.build.suite.split import Split, Variant, split_change
from copair.workflows.review.findings import ScriptRun
from copair.workflows.review.proof.careless import missed_the_code
from copair.workspace.checks import LINES_OF_A_PASSED_CHECK, CheckResult, check_once, described
from copair.workspace.workspaces import Workspaces

_ASSERTION_FAILED = re.compile(r"(?m)AssertionError|^E +assert |^FAILED .* - assert |^\s*--- FAIL|panicked at")


class SuiteRuns:
    """The runs of one build. No check is run twice on one tree."""

    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        self._results: dict[tuple[str, str], CheckResult] = {}
        """By tree and command."""

    def remember(self, tree: str, results: list[CheckResult]) -> None:
        self._results |= {(tree, result.command): result for result in results}

    def run(self, step: str, base: str, tree: str) -> tuple[OldTests | None, NewTests | None]:
        """Test the tests of the change from `base` to `tree`. A result is None where it could tell nothing."""
        workspaces, checks = self._workspaces, self._workspaces.checks
        if not checks.commands:
            return None, None
        split = workspaces.job.step(
            f"{step}/split", Split, lambda _: split_change(workspaces.store, base, tree, checks), inputs=[base, tree]
        )
        old_tests = new_tests = None
        # Where only tests have changed, the old ones pass as they did at the start, unless they failed there.
        if split.old_tests and (split.old_tests.tree != base or checks.failed_at_start):
            old_tests = self._old_tests(f"{step}/old-tests", split.old_tests)
        if split.new_tests and split.new_tests.tree != tree:
            new_tests = self._new_tests(f"{step}/new-tests", split.new_tests)
        return old_tests, new_tests

    def _old_tests(self, step: str, variant: Variant) -> OldTests | None:
        results = self._check(step, variant.tree, left_out=self._workspaces.checks.tolerated)
        if not results:
            self._workspaces.add_notices("The old tests were not run on the new code: every check is tolerated.")
            return None
        passed = all(result.passed for result in results)
        return OldTests(passed=passed, files=variant.files, output=_output(results))

    def _new_tests(self, step: str, variant: Variant) -> NewTests | None:
        left_out = self._workspaces.checks.failed_at_start
        results = self._check(step, variant.tree, left_out=left_out)
        outcome = outcome_on_old_code(results)
        if left_out and outcome == "passed":  # A check that was left out may be the one that runs them.
            self._workspaces.add_notices("The new tests were not tried on the old code, where a check fails anyway.")
            return None
        return NewTests(outcome=outcome, files=variant.files, output=_output(results))

    def _check(self, step: str, tree: str, left_out: list[str]) -> list[CheckResult]:
        commands = [command for command in self._workspaces.checks.commands if mask(command) not in left_out]
        if any((tree, mask(command)) not in self._results for command in commands):
            self.remember(tree, check_once(self._workspaces, step, tree, commands))
        return [self._results[tree, mask(command)] for command in commands]


def outcome_on_old_code(results: list[CheckResult]) -> NewTestsOutcome:
    """Tell from the checks' output whether new tests pass, fail, or do not get as far as running."""
    failures = [ScriptRun(result.exit_code, result.output) for result in results if not result.passed]
    if not failures:
        return "passed"
    if any(_ASSERTION_FAILED.search(failure.output) for failure in failures):
        return "failed"
    if any(map(missed_the_code, failures)):
        return "error"
    return "failed"


def _output(results: list[CheckResult]) -> str:
    """Return the output of the checks that failed or, if none did, the end of each one's."""
    failed = [result for result in results if not result.passed]
    return described(failed or results, LINES_OF_A_PASSED_CHECK)

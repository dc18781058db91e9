"""What a report says of checks, and of testing the tests."""

from copair.base.text import duration, listed, one_line
from copair.workflows.build.model import NewTests, OldTests
from copair.workflows.build.suite import wording
from copair.workspace.checks import CheckResult

OUTPUT_LINES = 15
NONE_WAS_RUN = " No check was run."


def check_rows(checks: list[CheckResult], job_id: str) -> list[tuple[str, str]]:
    rows = []
    for check in checks:
        if check.passed:
            rows.append(("Check", f"passed in {duration(check.seconds)}: {check.command}"))
        else:
            output = check.output.splitlines()[-OUTPUT_LINES:]
            rest = f"(`copair jobs log {job_id}` has all of it)"
            rows.append(
                ("Check", "\n".join([f"{check.verdict}, {check.exit_description}: {check.command}", *output, rest]))
            )
    return rows or [("Checks", "none: nothing was run")]


def tolerated_caveat(commands: list[str]) -> str:
    """Return what a headline must add if these checks fail and are tolerated."""
    if not commands:
        return ""
    names = [f"`{one_line(command, 60)}`" for command in commands]
    return f" {listed(names)} still fails, which is tolerated."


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

"""Says what came of testing the tests, to the user and to both agents."""

from copair.agents.prompt import Material
from copair.base.text import listed, one_line
from copair.workflows.build.model import NewTests, NewTestsOutcome, OldTests

FILES_SHOWN = 20
_ON_OLD_CODE: dict[NewTestsOutcome, str] = {
    "failed": "fail without the rest of the change, as they should",
    "passed": "do not test this change: the checks pass without the rest of it too",
    "error": "do not compile or import without the rest of the change, which proves little",
}
_RULINGS = {
    "called_for": "The reviewer rules that the task called for that.",
    "not_called_for": "The reviewer rules that the task did not call for that.",
    None: "The reviewer gave no ruling on that.",
}


def of_old_tests(tests: OldTests) -> str:
    verb = "pass" if tests.passed else "FAIL"
    return f"The checks {verb} on the new code with these as they were: {listed(tests.files, FILES_SHOWN)}."


def of_ruling(tests: OldTests) -> str:
    return f"{_RULINGS[tests.ruling]} {one_line(tests.reason)}".rstrip()


def of_new_tests(tests: NewTests) -> str:
    return f"The new tests in {listed(tests.files, FILES_SHOWN)} {_ON_OLD_CODE[tests.outcome]}."


def for_reviewer(old_tests: OldTests | None, new_tests: NewTests | None) -> list[Material]:
    sections = []
    if old_tests:
        text = f"{of_old_tests(old_tests)}\n\n{old_tests.output}"
        sections.append(Material("old-tests", text, "The old tests, as a program ran them on the new code:"))
    if new_tests:
        text = f"{of_new_tests(new_tests)}\n\n{new_tests.output}"
        sections.append(Material("new-tests", text, "The new tests, as a program ran them on the old code:"))
    return sections


def for_implementer(tests: OldTests) -> Material:
    introduction = (
        "Your work breaks the tests as they were before it, and cannot be accepted so. Make them pass, and restore "
        "what you weakened. If the task does call for the change, leave it and say why in your summary:"
    )
    return Material("old-tests", "\n\n".join([of_old_tests(tests), of_ruling(tests), tests.output]), introduction)

"""Answers a gate, and prints what came of it without repeating what the user has already seen."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from copair.base import records
from copair.base.text import one_line
from copair.cli.follow import kept_from_pruning, report, report_error, report_notices
from copair.cli.launch import launch, run_in_foreground
from copair.cli.views.gates import print_gate
from copair.jobs import migration
from copair.jobs.folder import GateAnswer, JobFolder, Record, WorkSoFar
from copair.workflows.build.model import Result as BuildResult

MAX_SUMMARY_CHARACTERS = 600


@dataclass(frozen=True)
class _Shown:
    """What a job shows at one moment."""

    record: Record
    work: WorkSoFar | None
    result: object

    @classmethod
    def of(cls, folder: JobFolder) -> "_Shown":
        return cls(
            record=folder.status(),
            work=records.read_optional(folder.work_file, WorkSoFar),
            result=records.read_optional(folder.result_file, dict[str, Any]),
        )

    @property
    def asks_to_apply(self) -> bool:
        """Whether the job waits at its last gate, where an approval would end it."""
        gate = migration.gate_of(self.record)
        return gate is not None and gate.is_last

    @property
    def asks_for_edits(self) -> bool:
        """Whether it is the turn of a manual implementer."""
        gate = self.record.gate
        return gate is not None and gate.takes_edits and not gate.is_last


def send_answer(
    folder: JobFolder, answer: GateAnswer, start: Callable[[], None], *, background: bool, as_json: bool
) -> int:
    """Call `start`, which hands `answer` to the job's worker. Print what came of it, and return the exit code."""
    if background or as_json:
        return launch(folder, start, background=background, as_json=as_json)
    with kept_from_pruning(folder):
        before = _Shown.of(folder)
        run_in_foreground(folder, start)
        after = _Shown.of(folder)
        if answer.action == "approve" and before.asks_to_apply and after.record.error:
            report_error(folder, after.record, after.record.error)
            return after.record.exit_code
        if before.asks_for_edits and after.asks_for_edits and after.result == before.result:
            return _ask_again(folder, after.record, "Nothing was checked or reviewed.")
        if not (before.asks_to_apply and after.asks_to_apply):
            return report(folder, as_json=False)
        if answer.action == "approve":
            return _report_failed_approval(folder, before, after)
        return _report_reply(folder, before, after)


def _report_failed_approval(folder: JobFolder, before: _Shown, after: _Shown) -> int:
    if after.work == before.work:
        return _ask_again(folder, after.record, "The approval did not go through.")
    print("The approval did not go through, because the change is no longer the one that you saw.\n")
    return report(folder, as_json=False)


def _report_reply(folder: JobFolder, before: _Shown, after: _Shown) -> int:
    if after.result == before.result:
        return _ask_again(folder, after.record, "Your answer changed nothing.")
    if after.record.kind == "build" and after.work == before.work:  # only a build's report has a diff
        headline = "Your answer changed no file."
        rounds = records.read(folder.result_file, BuildResult).rounds
        if rounds and rounds[-1].summary:
            headline += f' The implementer says: "{one_line(rounds[-1].summary, MAX_SUMMARY_CHARACTERS)}"'
        return _ask_again(folder, after.record, headline)
    return report(folder, as_json=False)


def _ask_again(folder: JobFolder, record: Record, headline: str) -> int:
    assert record.gate
    report_notices(folder)
    print(headline, end=" ")
    print_gate(record.id, record.gate)
    print(f"`copair jobs show {record.id}` prints the whole report.", flush=True)
    folder.mark_printed(record.gate)
    return record.exit_code

"""Turns a review's verdict into what the guard tells the session and the user."""

from collections.abc import Sequence
from typing import NamedTuple

from copair.agents.hook_events import HookAnswer
from copair.base.errors import Failure
from copair.base.text import count, listed, one_line
from copair.hosts.guard import blocked
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result
from copair.workflows.review.recall.earlier import SCRIPT_PASSES

MAX_BLOCKS_IN_A_ROW = 3
MAX_SKIPPED_SHOWN = 6


class GuardDecision(NamedTuple):
    answer: HookAnswer
    passed: bool = False
    failure: Failure | None = None
    open_findings: Sequence[Finding] = ()
    """The findings whose scripts the next review is to run again."""


def decision_on(
    job: str, result: Result, subject: str, blocks_so_far: int, *, heard: Sequence[Finding] = ()
) -> GuardDecision:
    """Turn a review's verdict into the hook's answer. The findings in `heard` do not send the session back."""
    details = _details(job, result)
    if result.verdict == "nothing_to_review":
        return GuardDecision(HookAnswer(notice=details) if result.coverage.skipped else HookAnswer(), passed=True)
    if result.verdict == "pass":
        notice = f"This {subject} passed its review{_reservation(result)}. {details}"
        return GuardDecision(HookAnswer(notice=notice), passed=True)
    if result.verdict == "inconclusive":
        notice = f"The review of this {subject} was inconclusive, which is not a pass. {details}"
        return GuardDecision(HookAnswer(notice=notice))
    blocking = [finding for finding in result.findings if finding.blocks(result.fail_on)]
    how_many = count(len(blocking), "blocking finding")
    news = [finding for finding in blocking if finding not in heard]
    if not news:
        notice = f"This {subject} still has {how_many}, of which the session has been told. {details}"
        return GuardDecision(HookAnswer(notice=notice))
    if blocks_so_far >= MAX_BLOCKS_IN_A_ROW:
        notice = f"The guard gave up after {blocks_so_far} tries: this {subject} still has {how_many}. {details}"
        return GuardDecision(HookAnswer(notice=notice))
    notice = f"The review of this {subject} has {how_many}. {details}"
    return GuardDecision(HookAnswer(go_on=blocked.prompt(job, news), notice=notice))


def _reservation(result: Result) -> str:
    """Return what a pass must add while findings are open, so that it does not read as a clean one."""
    if left_open := sum(finding.is_open for finding in result.findings):
        return f" with {count(left_open, 'open finding')}"
    return ""


def _details(job: str, result: Result) -> str:
    sentences = []
    by_script = sum(finding.note == SCRIPT_PASSES for finding in result.fixed)
    if by_script:
        sentences.append(f"Scripts show {count(by_script, 'earlier finding')} to be fixed.")
    if otherwise := len(result.fixed) - by_script:
        sentences.append(f"The review closed {count(otherwise, 'earlier finding')} that no script shows to be fixed.")
    if withdrawn := sum(finding.status == "withdrawn" and finding.has_failing_script for finding in result.findings):
        sentences.append(f"The reviewer withdrew {count(withdrawn, 'finding')} with a script that still fails.")
    if unheard := sum(bool(finding.witness and not finding.witness.ruling) for finding in result.findings):
        sentences.append(f"No second witness ruled on {count(unheard, 'medium finding')}.")
    if skipped := [f"{one_line(entry.file, 150)} ({entry.reason})" for entry in result.coverage.skipped]:
        sentences.append(f"The reviewer did not read {listed(skipped, MAX_SKIPPED_SHOWN)}.")
    return " ".join([*sentences, f"`copair jobs show {job}` has the review."])

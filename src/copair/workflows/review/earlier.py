"""Carries findings from one review to the next: their scripts are run again, and their reviewer may withdraw them.

A finding whose script passes is fixed. A proved one whose script does not stays open, whatever the review says or
leaves out. An unproved script that goes on failing may be broken, so the review alone decides about its finding.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import asdict, replace

from copair.agents.prompt import Material, compose, instructions
from copair.base.text import one_line
from copair.config.model import SEVERITIES, AgentName
from copair.workflows.review.findings import Finding, Proof
from copair.workflows.review.model import Result, ReviewReply
from copair.workflows.review.proofs import Prover
from copair.workflows.review.quote_retry import Withdrawal


class ReplyOnEarlier(ReviewReply, frozen=True):
    """The reply of a reviewer that has been told of its earlier findings."""

    withdrawn: list[Withdrawal] = []


def worth_carrying(result: Result) -> list[Finding]:
    """Return the open findings whose scripts can show a fix, and the fixed ones, since a later edit may undo a fix."""
    still_open = [
        finding for finding in result.findings if finding.has_failing_script and finding.status != "withdrawn"
    ]
    return [*still_open, *_numbered(result.fixed, start=len(result.findings) + 1)]


@dataclass
class EarlierFindings:
    """The findings of the review before, sorted by what their scripts do now."""

    fixed: list[Finding] = field(default_factory=list)
    still_proved: list[Finding] = field(default_factory=list)
    undecided: list[Finding] = field(default_factory=list)

    @classmethod
    def run_again(cls, findings: list[Finding], prover: Prover) -> "EarlierFindings":
        earlier = cls()
        for finding in findings:
            assert finding.repro
            now = prover.prove("earlier-findings", finding.repro)
            if now.new and now.new.passed:
                earlier.fixed.append(finding)
            elif finding.is_proved:
                earlier.still_proved.append(_with_latest_run(finding, now))
            else:
                earlier.undecided.append(_with_latest_run(finding, now))
        return earlier

    def briefing(self, agent: AgentName) -> str:
        """Return what to tell a reviewer of its own earlier findings, or "" if it has none."""
        groups = {"fixed": self.fixed, "proved": self.still_proved, "undecided": self.undecided}
        rows = [_row(finding, state) for state, group in groups.items() for finding in group if agent in finding.by]
        if not rows:
            return ""
        return compose(
            instructions(__file__, "earlier"), Material("earlier", json.dumps(rows, indent=1, ensure_ascii=False))
        )

    def withdraw(self, agent: AgentName, withdrawals: list[Withdrawal]) -> None:
        """Withdraw the proved findings that a reviewer now calls intended. It has no say on another's."""
        reasons = {withdrawal.id.strip().upper(): withdrawal.reason for withdrawal in withdrawals}
        for index, finding in enumerate(self.still_proved):
            if finding.id in reasons and agent in finding.by:
                reason = one_line(reasons[finding.id]).rstrip(".") or "no reason was given"
                note = f"the reviewer withdrew it, as intended behaviour: {reason}"
                self.still_proved[index] = replace(finding, status="withdrawn", note=note, seconded=False)

    def joined_with(self, reported: list[Finding], locate: Callable[[Finding], Finding]) -> list[Finding]:
        """Return the findings that are still proved, and those of `reported` that add to them, numbered anew.

        `locate` looks for a finding's quote in the code under review.
        """
        carried = [_carried(finding, locate(finding), reported) for finding in self.still_proved]
        fresh = [
            finding
            for finding in reported
            if not any(_is_same(finding, known) for known in carried) and not self._is_fixed(finding)
        ]
        findings = sorted([*carried, *fresh], key=lambda finding: finding.status == "withdrawn")
        return _numbered(findings, start=1)

    def _is_fixed(self, reported: Finding) -> bool:
        """Tell whether a report only repeats a fixed finding. A new scenario or a failing script makes it a new one."""
        if reported.has_failing_script:
            return False
        return any(_is_same(reported, fixed) and reported.scenario == fixed.scenario for fixed in self.fixed)


def _numbered(findings: list[Finding], start: int) -> list[Finding]:
    return [replace(finding, id=f"F{number}") for number, finding in enumerate(findings, start)]


def _with_latest_run(finding: Finding, now: Proof) -> Finding:
    """Return a finding with its script's latest output. The first outcome stands, though the base may have moved."""
    assert finding.proof
    if now.new is None:
        return replace(finding, proof=replace(finding.proof, reason=f"it was not run again, since {now.reason}"))
    return replace(finding, proof=replace(finding.proof, new=now.new, reason=None))


def _row(finding: Finding, state: str) -> dict[str, object]:
    row = {"id": finding.id, "state": state, **asdict(finding.claim)}
    if finding.proof and state != "fixed":
        row["what_the_script_showed"] = finding.proof.outputs
    return row


def _is_same(reported: Finding, known: Finding) -> bool:
    """Tell whether a report restates a known finding. If in doubt it does not, since a report must not be lost."""
    same_script = reported.repro == known.repro
    if reported.file != known.file or (reported.has_failing_script and not same_script):
        return False
    return reported.title == known.title or (same_script and reported.quote == known.quote)


def _carried(finding: Finding, located: Finding, reported: list[Finding]) -> Finding:
    """Return a proved finding at its present lines. A new report of it can make it more severe, but not less."""
    if finding.status == "withdrawn":
        return finding
    severities = [other.severity for other in reported if other.is_confirmed and _is_same(other, finding)]
    finding = replace(finding, severity=min([finding.severity, *severities], key=SEVERITIES.index))
    if not finding.is_confirmed:
        return finding
    if not located.is_confirmed:
        return replace(finding, note="an earlier review quoted this code, which has since changed")
    return replace(
        finding,
        line_start=located.line_start,
        line_end=located.line_end,
        excerpt=located.excerpt,
        note="an earlier review found this, and its script does not show a fix",
    )

"""Carries findings from one review to the next. None of them lapses because a reviewer leaves it out.

A finding is fixed when its script passes, when the change no longer has its code, or when a reviewer says so. A proved
one whose script still fails is not fixed, whatever is said. Only the agents that found it can withdraw it.
"""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import asdict, replace

from copair.agents.prompt import Material, compose, instructions
from copair.config.model import SEVERITIES, AgentName
from copair.git.store import Store
from copair.workflows.review.duplicates import numbered, with_weakness_of, with_wording_of
from copair.workflows.review.evidence import Evidence, find_again
from copair.workflows.review.findings import QUOTE_IS_GONE, Finding, Proof, Withdrawal
from copair.workflows.review.matching import best_match, is_another_copy, quotes_overlap
from copair.workflows.review.model import Result, ReviewReply
from copair.workflows.review.recall import rulings

if TYPE_CHECKING:  # the command that prepares a follow-up runs no script
    from copair.workflows.review.proof.proofs import Prover

SCRIPT_PASSES = "its script now passes"
REVERTED = "the change no longer has that code"


class ReplyOnEarlier(ReviewReply, frozen=True):
    """The reply of a reviewer that has been told of earlier findings."""

    withdrawn: list[Withdrawal] = []
    fixed: list[Withdrawal] = []


def worth_carrying(result: Result) -> list[Finding]:
    """Return the open findings whose scripts can show a fix, and those that did, since a later edit may undo it."""
    still_open = [finding for finding in result.findings if finding.has_failing_script and finding.is_open]
    fixed = [finding for finding in result.fixed if finding.note == SCRIPT_PASSES]
    return [*still_open, *numbered(fixed, start=len(result.findings) + 1)]


def locate(store: Store, evidence: Evidence, finding: Finding) -> Finding | None:
    """Return a finding at the present place of its quote, or None if that is gone.

    The code of a file that was deleted, or is no longer in the change, may have moved to another.
    """
    paths = [finding.file]
    touched = evidence.touched.get(finding.file)
    if finding.side == "new" and not (touched and touched.new_object):
        paths += evidence.touched
    return find_again(store, evidence, finding, paths)


@dataclass
class EarlierFindings:
    """The findings of the review before, sorted by what has become of them."""

    reviewers: Collection[AgentName]
    unedited: Collection[str] = ()
    """The keys of those that were found in the very files that are under review."""
    open: list[Finding] = field(default_factory=list)
    fixed: list[Finding] = field(default_factory=list)
    withdrawn: list[Finding] = field(default_factory=list)
    """Those that were withdrawn before this review. They are shown only if they are reported again."""

    @classmethod
    def check_again(
        cls,
        findings: list[Finding],
        *,
        reviewers: Collection[AgentName],
        prover: "Prover",
        locate: Callable[[Finding], Finding | None],
        changed: Collection[str],
        unedited: Collection[str] = (),
    ) -> "EarlierFindings":
        """Look for each finding's quote, and run its script. `changed` has the paths of the whole change."""
        earlier = cls(reviewers, unedited)
        for finding in findings:
            located = locate(finding)
            if finding.status == "withdrawn":
                earlier.withdrawn.append(located or finding)
                continue
            current = _at_present(finding, located)
            if finding.repro and finding.has_failing_script:
                now = prover.prove("earlier-findings", finding.repro)
                if now.new and now.new.passed:
                    earlier.fixed.append(_fixed(current, SCRIPT_PASSES))
                    continue
                current = _with_latest_run(current, now)
            is_reverted = finding.file not in changed and (finding.side == "old" or not located)
            if is_reverted and finding.is_confirmed and not _fails_again(current):
                earlier.fixed.append(_fixed(current, REVERTED))
            else:
                earlier.open.append(current)
        return earlier

    def briefing(self, agent: AgentName) -> str:
        """Return what to tell a reviewer of the findings that are its concern, or "" if there are none."""
        findings = [*self.open, *self.fixed, *self.withdrawn]
        rows = [_row(finding, agent) for finding in findings if self._concerns(agent, finding)]
        if not rows:
            return ""
        return compose(instructions(__file__, "earlier"), Material("earlier", json.dumps(rows, ensure_ascii=False)))

    def take_rulings(self, agent: AgentName, reply: ReplyOnEarlier) -> None:
        """Close the findings that a reviewer withdraws or calls fixed, as far as it has a say.

        Where no file has changed nothing was fixed, so to say so counts as a withdrawal.
        """
        unedited = {finding.id for finding in self.open if finding.key in self.unedited}
        fixes = rulings.reasons_by_id(reply.fixed)
        called_fixed = {finding.id for finding in self.open if finding.id in fixes and not _fails_again(finding)}
        withdrawals = [*reply.withdrawn, *(Withdrawal(name, fixes[name]) for name in called_fixed & unedited)]
        still_open = []
        for finding in rulings.after_withdrawals(self.open, agent, withdrawals):
            has_a_say = finding.status != "withdrawn" and self._concerns(agent, finding)
            if has_a_say and finding.id in called_fixed - unedited:
                self.fixed.append(_fixed(finding, f"the reviewer says so: {fixes[finding.id]}"))
            else:
                still_open.append(finding)
        self.open = still_open

    def joined_with(self, reported: list[Finding]) -> list[Finding]:
        """Return the findings that were still open, and those of `reported` that add to them, numbered anew."""
        carried = list(self.open)
        unmatched = list(self.open)
        added = []
        titles = {finding.title for finding in carried}
        # A known finding takes in one report at most, and one under its own title comes first.
        for report in sorted(reported, key=lambda report: report.title not in titles):
            if known := _restated(report, unmatched):
                unmatched.remove(known)
                carried[carried.index(known)] = _updated(known, report)
            elif withdrawn := _restated(report, self.withdrawn):
                added.append(replace(withdrawn, progress=None))
            elif not self._repeats_a_fixed_one(report):
                added.append(report)
        return numbered(sorted([*carried, *added], key=lambda finding: finding.status == "withdrawn"))

    def _concerns(self, agent: AgentName, finding: Finding) -> bool:
        """Tell whether an agent found this, or stands in for those that did."""
        return agent in finding.by or not any(finder in self.reviewers for finder in finding.by)

    def _repeats_a_fixed_one(self, report: Finding) -> bool:
        """Tell whether a script has disproved a report. A new scenario or a failing script makes it a new finding."""
        disproved = [fixed for fixed in self.fixed if fixed.note == SCRIPT_PASSES and fixed.scenario == report.scenario]
        return not report.has_failing_script and best_match(report, disproved) is not None


def _at_present(finding: Finding, located: Finding | None) -> Finding:
    """Return an open finding at its present place. A witness that gave no ruling on it can be asked again."""
    if finding.is_confirmed and located:
        finding = replace(located, note=None)
    elif finding.is_confirmed:
        finding = replace(finding, note=QUOTE_IS_GONE)
    if finding.witness and not finding.witness.ruling:
        finding = replace(finding, witness=None)
    return replace(finding, progress="still_open")


def _fixed(finding: Finding, how: str) -> Finding:
    """Return a finding as fixed. It has an excerpt only if its quote is still there."""
    if finding.quote_is_gone:
        finding = replace(finding, excerpt=None)
    return replace(finding, progress="fixed", note=how)


def _with_latest_run(finding: Finding, now: Proof) -> Finding:
    """Return a finding with its script's latest output. The first outcome stands, though the base may have moved."""
    assert finding.proof
    if now.new is None:
        return replace(finding, proof=replace(finding.proof, reason=f"it was not run again, since {now.reason}"))
    return replace(finding, proof=replace(finding.proof, new=now.new, reason=None))


def _fails_again(finding: Finding) -> bool:
    """Tell whether a proved finding's script has just failed. One that could not be run has a reason for that."""
    return finding.is_proved and finding.proof is not None and finding.proof.reason is None


def _row(finding: Finding, agent: AgentName) -> dict[str, object]:
    if finding.status == "withdrawn" or finding.progress == "fixed":
        state = "withdrawn" if finding.status == "withdrawn" else "fixed"
        return {"state": state, "place": finding.place, "title": finding.title, "note": finding.note}
    state = "proved" if _fails_again(finding) else "open"
    row = {
        "id": finding.id,
        "state": state,
        "yours": agent in finding.by,
        **asdict(finding.claim),
        "note": finding.note,
    }
    if finding.proof:
        row["what_the_script_showed"] = finding.proof.outputs
    return {name: value for name, value in row.items() if value is not None}


def _restated(report: Finding, known: list[Finding]) -> Finding | None:
    return best_match(report, [finding for finding in known if _could_be_one(report, finding)])


def _could_be_one(report: Finding, known: Finding) -> bool:
    """Tell whether a report brings nothing that must stand by itself, such as a second proof."""
    if is_another_copy(report, known):
        return False
    has_new_script = report.has_failing_script and report.repro != known.repro
    if known.status != "withdrawn":
        return not (has_new_script and known.is_proved)
    is_newly_proved = has_new_script and report.is_proved
    return quotes_overlap(report, known) and not report.is_graver_than(known) and not is_newly_proved


def _updated(known: Finding, report: Finding) -> Finding:
    """Return a finding with the place and the script of a new report. That can make it more severe, but not less."""
    if known.status == "withdrawn" or report.status == "unverified":
        return known
    if report.status == "withdrawn":
        if known.is_proved or not set(known.by) <= set(report.by):
            return known
        return replace(known, status="withdrawn", note=report.note, debate=report.debate, seconded=False)
    if report.has_failing_script and not known.is_proved:
        known = replace(known, repro=report.repro, proof=report.proof)
    finding = replace(
        report,
        id=known.id,
        key=known.key,
        title=known.title,
        scenario=known.scenario,
        severity=min(known.severity, report.severity, key=SEVERITIES.index),
        preexisting=known.preexisting and report.preexisting,
        by=sorted({*known.by, *report.by}),
        repro=known.repro,
        proof=known.proof,
        witness=known.witness,
        seconded=known.seconded,
        progress=known.progress,
    )
    return with_wording_of(with_weakness_of(finding, known), report)

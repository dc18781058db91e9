"""Tracks a reviewer's findings over the rounds. Each keeps its id, however it is reworded or moved."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import asdict, replace

from copair.config.model import SEVERITIES, Severity
from copair.workflows.build.model import SCRIPT_PASSED, Exchange, Resolution, TrackedFinding
from copair.workflows.build.replies import FindingAnswer, Ruling
from copair.workflows.review.duplicates import share_words
from copair.workflows.review.findings import Finding, ScriptRun, Status
from copair.workflows.review.matching import best_match, quotes_overlap
from copair.workflows.review.proof.witness import needs_a_witness


class RoundReview(NamedTuple):
    """What the reviewer made of one round."""

    round: int
    tree: str
    files_changed: bool
    """Whether any file differs from the tree of the review before."""
    findings: list[Finding]
    rulings: list[Ruling]
    reverify: Callable[[Finding, str | None], Finding]
    """Looks for a finding's quote again: in the given tree or, with None, in the one under review."""


class Ledger:
    def __init__(
        self, prefix: str, fail_on: Severity, second_witness: bool = False, rules_on_all: bool = False
    ) -> None:
        self.prefix = prefix
        self.fail_on = fail_on
        self.second_witness = second_witness
        self.rules_on_all = rules_on_all
        """Whether the reviewer rules on all that the author was shown, since a person may fix one without a word."""
        self.findings: dict[str, TrackedFinding] = {}
        self._shown_to_author: set[str] = set()

    def start_with(self, findings: list[Finding]) -> None:
        """Take over the open findings of a review, under the ids that they have there."""
        self.findings = {finding.id: TrackedFinding(**asdict(finding)) for finding in findings}

    def all(self) -> list[TrackedFinding]:
        return list(self.findings.values())

    def open(self) -> list[TrackedFinding]:
        return [finding for finding in self.all() if finding.is_open]

    def to_answer(self) -> list[TrackedFinding]:
        """Return the findings that the author is asked to answer: the open ones whose quotes were found."""
        return [finding for finding in self.open() if finding.is_confirmed]

    def show_to_author(self) -> list[TrackedFinding]:
        """Return the findings to answer, and record that the author has had them."""
        findings = self.to_answer()
        self._shown_to_author.update(finding.id for finding in findings)
        return findings

    def awaiting_author(self) -> list[TrackedFinding]:
        """Return the unproved medium findings that the author, as their second witness, has yet to be shown."""
        if not self.second_witness:
            return []
        unseen = [finding for finding in self.open() if finding.id not in self._shown_to_author]
        return list(filter(needs_a_witness, unseen))

    def blocking(self) -> list[TrackedFinding]:
        return [finding for finding in self.open() if finding.blocks(self.fail_on)]

    def blocking_ids(self) -> set[str]:
        return {finding.id for finding in self.blocking()}

    def serious_but_unverified(self) -> list[TrackedFinding]:
        serious = [finding for finding in self.open() if finding.is_serious(self.fail_on)]
        return [finding for finding in serious if finding.status == "unverified"]

    def awaiting_ruling(self) -> list[TrackedFinding]:
        """Return the open findings on which the reviewer must rule: the serious ones, and any just answered."""
        shown = self._shown_to_author if self.rules_on_all else set()
        return [
            finding
            for finding in self.open()
            if finding.is_serious(self.fail_on) or finding.pending_answer or finding.id in shown
        ]

    def record_answers(self, round_number: int, answers: list[FindingAnswer]) -> None:
        for answer in answers:
            finding = self._open_finding(answer.finding)
            if finding is None:
                continue
            finding = _with_exchange(finding, Exchange(round_number, "author", answer.action, answer.reason))
            # Only the reviewer can close a serious finding, agree that one is fixed, or give up a proved one.
            needs_ruling = answer.action == "fixed" or (answer.action == "rebutted" and finding.is_proved)
            if not needs_ruling and not finding.is_serious(self.fail_on):
                finding = replace(finding, fate=answer.action)
            self.findings[finding.id] = finding

    def record_reruns(self, round_number: int, runs: dict[str, ScriptRun]) -> None:
        """Close the findings whose scripts now pass, and reopen those whose scripts no longer do."""
        for finding_id, run in runs.items():
            self.findings[finding_id] = _after_rerun(self.findings[finding_id], run, round_number)

    def record_review(self, review: RoundReview) -> None:
        """Add the review's new findings, and update the known ones that it reports again or has to rule on."""
        rulings = self._rulings_by_id(review.rulings)
        awaited = {finding.id for finding in self.awaiting_ruling()}
        unreported = dict(self.findings)
        for finding in review.findings:
            # Where a script has shown a fix, a report without that script is of another fault.
            candidates = [old for old in unreported.values() if not old.is_proved_fixed or old.repro == finding.repro]
            known = best_match(finding, candidates)
            if known is None:
                self._add(finding, review.tree)
                continue
            del unreported[known.id]
            self.findings[known.id] = _reported_again(known, finding, rulings.get(known.id), review)
        for known in unreported.values():
            if known.id in awaited or known.id in rulings:
                self.findings[known.id] = _after_ruling(known, rulings.get(known.id), review)
        for finding in self.open():
            if finding.dismissal:
                self.findings[finding.id] = replace(finding, fate="dismissed")

    def restore(self, earlier: list[TrackedFinding]) -> None:
        """Put findings back as they were, because the work was put back. What was said since is kept."""
        for finding in earlier:
            self.findings[finding.id] = replace(finding, history=self.findings[finding.id].history)

    def close_as_set_aside(self, round_number: int, findings: list[TrackedFinding]) -> None:
        """Close findings that are about work which is no longer offered."""
        exchange = Exchange(round_number, "copair", "closed", "The code that it is about was set aside.")
        for finding in findings:
            self.findings[finding.id] = _with_exchange(replace(finding, fate="fixed"), exchange)

    def _add(self, finding: Finding, tree: str) -> None:
        last = max((int(name.removeprefix(self.prefix)) for name in self.findings), default=0)
        tracked = TrackedFinding(**asdict(replace(finding, id=f"{self.prefix}{last + 1}")))
        if finding.status == "withdrawn":  # The reviewer gave way to a challenge.
            tracked = replace(tracked, fate="withdrawn", settled_on=tree)
        self.findings[tracked.id] = tracked

    def _rulings_by_id(self, rulings: list[Ruling]) -> dict[str, Ruling]:
        by_id = {}
        for ruling in rulings:
            if finding := self._open_finding(ruling.finding):
                by_id[finding.id] = ruling
        return by_id

    def _open_finding(self, name: str) -> TrackedFinding | None:
        """Return the open finding that a model means by "F1", "f1" or "1"."""
        name = name.strip().upper()
        finding = self.findings.get(name) or self.findings.get(self.prefix + name)
        if finding and finding.fate == "open":
            return finding
        return None


def _after_rerun(known: TrackedFinding, run: ScriptRun, round_number: int) -> TrackedFinding:
    current = replace(known, rerun=run)
    if run.passed and not known.is_proved_fixed:
        exchange = Exchange(round_number, "copair", SCRIPT_PASSED, "Its script passes.")
        return _with_exchange(replace(current, fate="fixed"), exchange)
    if not run.passed and known.fate == "fixed" and known.needs_passing_script:
        exchange = Exchange(round_number, "copair", "reopened", "Its script fails again.")
        return _with_exchange(replace(current, fate="open"), exchange)
    return current


def _reported_again(
    known: TrackedFinding, finding: Finding, ruling: Ruling | None, review: RoundReview
) -> TrackedFinding:
    """Return a known finding, updated from the reviewer's new report of it."""
    if finding.status == "withdrawn" and known.fate == "open":
        return _after_withdrawn_report(known, finding, ruling, review)
    is_newly_proved = finding.is_proved and not (known.proof and known.proof.outcome == "regression")
    is_settled = (known.fate == "withdrawn" and not is_newly_proved) or finding.status == "withdrawn"
    if known.is_proved_fixed or (is_settled and not _quotes_new_code(finding, known, review)):
        repeat = Exchange(review.round, "reviewer", "repeat", f"{finding.title}. {finding.scenario}")
        return _with_exchange(known, repeat)

    is_open = known.fate == "open"
    action = "restate"
    if is_open and quotes_overlap(known, finding) and share_words(known.title, finding.title):
        action = "insist"
    reason = ruling.reason if ruling else finding.scenario

    history = (*known.history, Exchange(review.round, "reviewer", action, reason))
    report = TrackedFinding(**asdict(replace(finding, id=known.id)), history=history)
    ruled_closed = ruling is not None and _closes(ruling, known)
    if is_open and not ruled_closed:
        # Only a ruling can make a finding stop blocking. A milder report of it cannot.
        severity = min(report.severity, known.severity, key=SEVERITIES.index)
        report = replace(report, severity=severity, preexisting=known.preexisting and not report.is_proved)
    if not ruled_closed and known.has_telling_script and (known.needs_passing_script or not report.has_telling_script):
        report = _with_script_of(known, report)
    return replace(report, status=_status_if_upheld(known, report))


def _with_script_of(known: TrackedFinding, report: TrackedFinding) -> TrackedFinding:
    """Return a new report that keeps the earlier script, and whatever that has established."""
    report = replace(report, repro=known.repro, proof=known.proof, rerun=known.rerun)
    if not known.needs_passing_script:
        return report
    if not report.is_confirmed:  # A wrong quote does not undo a proof.
        report = replace(known, history=report.history, fate="open")
    return replace(report, seconded=known.seconded or report.seconded)


def _closes(ruling: Ruling, known: TrackedFinding) -> bool:
    """Return whether a ruling ends an open finding. It cannot confirm a fix that the script contradicts."""
    if ruling.action == "confirm":
        return not known.needs_passing_script
    return ruling.action == "withdraw"


def _after_withdrawn_report(
    known: TrackedFinding, finding: Finding, ruling: Ruling | None, review: RoundReview
) -> TrackedFinding:
    """Return an open finding that the reviewer reported again, only to withdraw that report.

    If the report merely had a wrong quote or script, a ruling on the finding itself still counts, and so does a proof.
    """
    if (ruling is None and not known.needs_passing_script) or finding.debate:
        ruling = Ruling(known.id, "withdraw", finding.note or "It reported this again, and then withdrew it.")
    return _after_ruling(known, ruling, review)


def _quotes_new_code(finding: Finding, withdrawn: TrackedFinding, review: RoundReview) -> bool:
    """Return whether the quote is in the files now, and was not when the reviewer withdrew the finding."""
    return finding.is_confirmed and not review.reverify(finding, withdrawn.settled_on).is_confirmed


def _after_ruling(known: TrackedFinding, ruling: Ruling | None, review: RoundReview) -> TrackedFinding:
    """Return a finding that was not reported again, updated from the reviewer's ruling or from the lack of one."""
    current = review.reverify(known, None)
    quote_is_gone = known.is_confirmed and not current.is_confirmed
    if known.needs_passing_script and (ruling is None or ruling.action == "confirm"):
        ruling = Ruling(known.id, "insist", "It did not withdraw this, and the script still fails, so this stands.")
    elif ruling is None and quote_is_gone:
        reason = "It gave no ruling, but the quoted code is gone and was not reported again."
        ruling = Ruling(known.id, "confirm", reason)
    elif ruling is None:
        ruling = Ruling(known.id, "insist", "It gave no ruling, so this stands.")

    if ruling.action != "insist":
        return _closed(known, ruling, review)
    if quote_is_gone:
        # The quote was verified once, and the reviewer says that the edit did not fix the fault.
        return _with_exchange(known, Exchange(review.round, "reviewer", "restate", ruling.reason))
    upheld = replace(
        known,
        status=_status_if_upheld(known, current),
        note=current.note,
        line_start=current.line_start,
        line_end=current.line_end,
        excerpt=current.excerpt,
    )
    return _with_exchange(upheld, Exchange(review.round, "reviewer", "insist", ruling.reason))


def _closed(known: TrackedFinding, ruling: Ruling, review: RoundReview) -> TrackedFinding:
    """Close a finding. Where no file has changed nothing was fixed, so a confirmation counts as a withdrawal."""
    resolution: Resolution = "withdrawn"
    status: Status = "withdrawn"
    if ruling.action == "confirm" and review.files_changed:
        resolution, status = "fixed", known.status
    closed = replace(known, fate=resolution, status=status, settled_on=review.tree)
    return _with_exchange(closed, Exchange(review.round, "reviewer", ruling.action, ruling.reason))


def _status_if_upheld(known: TrackedFinding, current: Finding) -> Status:
    if current.is_confirmed and known.pending_answer == "rebutted":
        return "disputed"
    return current.status


def _with_exchange(finding: TrackedFinding, exchange: Exchange) -> TrackedFinding:
    return replace(finding, history=(*finding.history, exchange))

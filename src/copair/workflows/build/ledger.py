"""Tracks a reviewer's findings over the rounds. Each keeps its id, however it is reworded or moved."""

import json
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import asdict, replace

from copair.config.model import SEVERITIES, Severity
from copair.workflows.build.model import Exchange, Resolution, TrackedFinding
from copair.workflows.build.replies import FindingAnswer, Ruling
from copair.workflows.review.duplicates import share_words
from copair.workflows.review.findings import Finding, Status

NEARBY_LINES = 10
# The share of words that two findings must have in common to be one. The same quote needs less than a nearby one.
SHARED_WORDS_IF_NEARBY = 0.4
SHARED_WORDS_IF_SAME_QUOTE = 0.1
EXCHANGES_IN_A_PROMPT = 3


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
    def __init__(self, prefix: str, fail_on: Severity) -> None:
        self.prefix = prefix
        self.fail_on = fail_on
        self.findings: dict[str, TrackedFinding] = {}

    def all(self) -> list[TrackedFinding]:
        return list(self.findings.values())

    def open(self) -> list[TrackedFinding]:
        return [finding for finding in self.all() if finding.fate == "open"]

    def to_answer(self) -> list[TrackedFinding]:
        """Return the findings that the author is asked to answer: the open ones whose quotes were found."""
        return [finding for finding in self.open() if finding.is_confirmed]

    def blocking(self) -> list[TrackedFinding]:
        return [finding for finding in self.open() if finding.blocks(self.fail_on)]

    def blocking_ids(self) -> set[str]:
        return {finding.id for finding in self.blocking()}

    def serious_but_unverified(self) -> list[TrackedFinding]:
        serious = [finding for finding in self.open() if finding.is_serious(self.fail_on)]
        return [finding for finding in serious if finding.status == "unverified"]

    def awaiting_ruling(self) -> list[TrackedFinding]:
        """Return the open findings on which the reviewer must rule: the serious ones, and any just answered."""
        return [finding for finding in self.open() if finding.is_serious(self.fail_on) or finding.pending_answer]

    def record_answers(self, round_number: int, answers: list[FindingAnswer]) -> None:
        for answer in answers:
            finding = self._open_finding(answer.finding)
            if finding is None:
                continue
            finding = _with_exchange(finding, Exchange(round_number, "author", answer.action, answer.reason))
            # Only the reviewer can close a serious finding, or agree that one is fixed.
            if answer.action != "fixed" and not finding.is_serious(self.fail_on):
                finding = replace(finding, fate=answer.action)
            self.findings[finding.id] = finding

    def record_review(self, review: RoundReview) -> None:
        """Add the review's new findings, and update the known ones that it reports again or has to rule on."""
        rulings = self._rulings_by_id(review.rulings)
        awaited = {finding.id for finding in self.awaiting_ruling()}
        unreported = dict(self.findings)
        for finding in review.findings:
            known = _best_match(finding, list(unreported.values()))
            if known is None:
                self._add(finding, review.tree)
                continue
            del unreported[known.id]
            self.findings[known.id] = _reported_again(known, finding, rulings.get(known.id), review)
        for known in unreported.values():
            if known.id in awaited or known.id in rulings:
                self.findings[known.id] = _after_ruling(known, rulings.get(known.id), review)

    def restore(self, earlier: list[TrackedFinding]) -> None:
        """Put findings back as they were, because the work was put back. What was said since is kept."""
        for finding in earlier:
            self.findings[finding.id] = replace(finding, history=self.findings[finding.id].history)

    def _add(self, finding: Finding, tree: str) -> None:
        tracked = TrackedFinding(**asdict(replace(finding, id=f"{self.prefix}{len(self.findings) + 1}")))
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


def findings_for_prompt(findings: list[TrackedFinding], fail_on: Severity) -> str:
    """Return the findings as JSON, or an empty string if there are none."""
    if not findings:
        return ""
    rows = []
    for finding in findings:
        claim = asdict(finding.claim)
        del claim["preexisting"]
        recent = finding.history[-EXCHANGES_IN_A_PROMPT:]
        history = [f"{exchange.role}, {exchange.action}: {exchange.reason}" for exchange in recent]
        rows.append({"finding": finding.id, "blocking": finding.blocks(fail_on), **claim, "said_so_far": history})
    return json.dumps(rows, indent=1, ensure_ascii=False)


class _Match(IntEnum):
    """How well a reported finding matches a known one, from worst to best."""

    NONE = 0
    CLAIM = 1
    TITLE = 2
    TITLE_AND_CLAIM = 3


def _best_match(finding: Finding, known: list[TrackedFinding]) -> TrackedFinding | None:
    matches = [candidate for candidate in known if _match(finding, candidate) != _Match.NONE]
    return max(matches, key=lambda candidate: _match(finding, candidate), default=None)


def _match(new: Finding, old: TrackedFinding) -> _Match:
    """Compare both place and claim, since one line can hold two faults and one title can fit two places."""
    same_quote = _without_spaces(new.quote) == _without_spaces(old.quote)
    similar_title = share_words(new.title, old.title)
    if new.file != old.file:
        if same_quote and similar_title:  # The code has moved to another file.
            return _Match.CLAIM
        return _Match.NONE

    nearby = _quotes_overlap(new, old) or abs(old.line_start - new.line_start) <= NEARBY_LINES
    # An open finding that is restated under its exact title may have moved anywhere in the file.
    restated = old.fate == "open" and new.title == old.title
    title_matches = similar_title and (nearby or restated)

    new_claim = f"{new.title} {new.scenario}"
    old_claim = f"{old.title} {old.scenario}"
    more_severe = SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity)
    claim_matches = nearby and share_words(new_claim, old_claim, SHARED_WORDS_IF_NEARBY)
    if same_quote and not more_severe and share_words(new_claim, old_claim, SHARED_WORDS_IF_SAME_QUOTE):
        claim_matches = True

    if title_matches and claim_matches:
        return _Match.TITLE_AND_CLAIM
    if title_matches:
        return _Match.TITLE
    if claim_matches:
        return _Match.CLAIM
    return _Match.NONE


def _without_spaces(quote: str) -> str:
    return "".join(quote.split())


def _quotes_overlap(first: Finding, second: Finding) -> bool:
    shorter, longer = sorted([_without_spaces(first.quote), _without_spaces(second.quote)], key=len)
    return shorter in longer


def _reported_again(
    known: TrackedFinding, finding: Finding, ruling: Ruling | None, review: RoundReview
) -> TrackedFinding:
    """Return a known finding, updated from the reviewer's new report of it."""
    if finding.status == "withdrawn" and known.fate == "open":
        return _after_withdrawn_report(known, finding, ruling, review)
    is_settled = known.fate == "withdrawn" or finding.status == "withdrawn"
    if is_settled and not _quotes_new_code(finding, known, review):
        repeat = Exchange(review.round, "reviewer", "repeat", f"{finding.title}. {finding.scenario}")
        return _with_exchange(known, repeat)

    is_open = known.fate == "open"
    action = "restate"
    if is_open and _quotes_overlap(known, finding) and share_words(known.title, finding.title):
        action = "insist"
    reason = ruling.reason if ruling else finding.scenario

    ruled_closed = ruling is not None and ruling.action != "insist"
    if is_open and not ruled_closed:
        # Only a ruling can make a finding stop blocking. A milder report of it cannot.
        severity = min(finding.severity, known.severity, key=SEVERITIES.index)
        finding = replace(finding, severity=severity, preexisting=known.preexisting)
    finding = replace(finding, id=known.id, status=_status_if_upheld(known, finding))
    return TrackedFinding(
        **asdict(finding), history=(*known.history, Exchange(review.round, "reviewer", action, reason))
    )


def _after_withdrawn_report(
    known: TrackedFinding, finding: Finding, ruling: Ruling | None, review: RoundReview
) -> TrackedFinding:
    """Return an open finding that the reviewer reported again, only to withdraw that report.

    If the report merely had a wrong quote, a ruling on the finding itself still counts.
    """
    if ruling is None or finding.debate:
        ruling = Ruling(known.id, "withdraw", finding.note or "It reported this again, and then withdrew it.")
    return _after_ruling(known, ruling, review)


def _quotes_new_code(finding: Finding, withdrawn: TrackedFinding, review: RoundReview) -> bool:
    """Return whether the quote is in the files now, and was not when the reviewer withdrew the finding."""
    return finding.is_confirmed and not review.reverify(finding, withdrawn.settled_on).is_confirmed


def _after_ruling(known: TrackedFinding, ruling: Ruling | None, review: RoundReview) -> TrackedFinding:
    """Return a finding that was not reported again, updated from the reviewer's ruling or from the lack of one."""
    current = review.reverify(known, None)
    quote_is_gone = known.is_confirmed and not current.is_confirmed
    if ruling is None and quote_is_gone:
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

"""The findings of a loop. Each keeps its id from round to round, however it is reworded or moved."""

import json
from collections.abc import Callable
from functools import partial

from msgspec.structs import asdict, replace

from copair.config.model import SEVERITIES, Severity
from copair.workflows.build.model import Exchange, Resolution, Tracked
from copair.workflows.build.replies import FindingAnswer, Ruling
from copair.workflows.review.duplicates import share_words
from copair.workflows.review.findings import Finding

NEARBY_LINES = 10

Reverify = Callable[[Finding, str | None], Finding]
"""Looks for a finding's quote again: in the given tree or, with None, in the one under review."""


class Ledger:
    def __init__(self, prefix: str, fail_on: Severity) -> None:
        self.prefix, self.fail_on = prefix, fail_on
        self.findings: dict[str, Tracked] = {}

    def all(self) -> list[Tracked]:
        return list(self.findings.values())

    def open(self) -> list[Tracked]:
        return [finding for finding in self.all() if finding.fate == "open"]

    def blocking(self) -> list[Tracked]:
        return [finding for finding in self.open() if finding.blocks(self.fail_on)]

    def doubtful(self) -> list[Tracked]:
        return [f for f in self.open() if f.status == "unverified" and f.is_serious(self.fail_on)]

    def awaiting_ruling(self) -> list[Tracked]:
        """Those on which the reviewer has yet to rule."""
        return [f for f in self.open() if f.is_serious(self.fail_on) or (f.history and f.history[-1].role == "author")]

    def record_answers(self, number: int, answers: list[FindingAnswer]) -> None:
        for answer in answers:
            if (finding := self._open_finding(answer.finding)) is None:
                continue
            finding = _noted(finding, Exchange(number, "author", answer.action, answer.reason))
            # Only the reviewer can clear a finding that blocks, or agree that one is fixed.
            closes = answer.action != "fixed" and not finding.is_serious(self.fail_on)
            self.findings[finding.id] = replace(finding, fate=answer.action) if closes else finding

    def record_review(
        self,
        number: int,
        tree: str,
        changed: set[str],
        reported: list[Finding],
        rulings: list[Ruling],
        reverify: Reverify,
    ) -> None:
        """`changed` is the files that differ from the tree of the review before."""
        ruled = {named.id: ruling for ruling in rulings if (named := self._open_finding(ruling.finding))}
        unmatched, awaited = dict(self.findings), {finding.id for finding in self.awaiting_ruling()}
        for finding in reported:
            if known := _best_match(finding, list(unmatched.values())):
                del unmatched[known.id]
                self.findings[known.id] = _returned(number, known, finding, ruled.get(known.id), reverify)
            else:
                name = f"{self.prefix}{len(self.findings) + 1}"
                fate: Resolution = "withdrawn" if finding.status == "withdrawn" else "open"  # after a challenge
                self.findings[name] = Tracked(
                    **asdict(replace(finding, id=name)), fate=fate, settled_on=tree if fate != "open" else None
                )
        for known in unmatched.values():
            if known.id in awaited or known.id in ruled:
                self.findings[known.id] = _ruled(number, tree, changed, known, ruled.get(known.id), reverify)

    def go_back_to(self, earlier: list[Tracked]) -> None:
        """The work was put back, so a fix made since is gone. What was said since is kept."""
        for finding in earlier:
            self.findings[finding.id] = replace(finding, history=self.findings[finding.id].history)

    def _open_finding(self, name: str) -> Tracked | None:
        name = name.strip().upper()
        finding = self.findings.get(name) or self.findings.get(self.prefix + name)
        return finding if finding and finding.fate == "open" else None


def described(findings: list[Tracked], fail_on: Severity) -> str:
    """For a prompt."""
    rows = [
        {
            "finding": finding.id,
            "blocking": finding.blocks(fail_on),
            **{name: value for name, value in asdict(finding.claim).items() if name != "preexisting"},
            "said_so_far": [f"{said.role}, {said.action}: {said.reason}" for said in finding.history[-3:]],
        }
        for finding in findings
    ]
    return json.dumps(rows, indent=1, ensure_ascii=False) if rows else ""


def times_insisted(finding: Tracked) -> int:
    """How often in a row the reviewer has held to it with the quoted code unchanged."""
    rulings = [said.action for said in reversed(finding.history) if said.role == "reviewer"]
    return next((index for index, action in enumerate(rulings) if action != "insist"), len(rulings))


def _best_match(finding: Finding, known: list[Tracked]) -> Tracked | None:
    best = max(known, key=partial(_likeness, finding), default=None)
    return best if best and _likeness(finding, best) else None


def _likeness(new: Finding, old: Tracked) -> int:
    """It takes both the same place and the same claim, since a line can hold two faults and a title fit two places."""
    same_code, same_title = _squeezed(new.quote) == _squeezed(old.quote), share_words(new.title, old.title)
    if new.file != old.file:
        return same_code and same_title  # the code has moved to another file
    near = _overlap(new.quote, old.quote) or abs(old.line_start - new.line_start) <= NEARBY_LINES
    stories = f"{new.title} {new.scenario}", f"{old.title} {old.scenario}"
    graver = SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity)
    reworded = (near and share_words(*stories, 0.4)) or (same_code and not graver and share_words(*stories, 0.1))
    # An open finding that is restated under its own title may have gone anywhere in the file.
    return 2 * (same_title and (near or (old.fate == "open" and new.title == old.title))) + reworded


def _squeezed(quote: str) -> str:
    return "".join(quote.split())


def _overlap(first: str, second: str) -> bool:
    return _squeezed(first) in _squeezed(second) or _squeezed(second) in _squeezed(first)


def _returned(number: int, known: Tracked, finding: Finding, ruling: Ruling | None, reverify: Reverify) -> Tracked:
    """The reviewer has reported it again."""
    if known.fate == "withdrawn" and (not finding.is_confirmed or reverify(finding, known.settled_on).is_confirmed):
        # It quotes nothing that the reviewer had not seen when it withdrew.
        said = Exchange(number, "reviewer", "repeat", f"{finding.title}. {finding.scenario}")
        return _noted(known, said)
    unmoved = _overlap(known.quote, finding.quote) and share_words(known.title, finding.title)
    action = "insist" if known.fate == "open" and unmoved else "restate"
    said = Exchange(number, "reviewer", action, ruling.reason if ruling else finding.scenario)
    status = "disputed" if finding.is_confirmed and _last_answer(known) == "rebutted" else finding.status
    if known.fate == "open" and not (ruling and ruling.action != "insist"):
        # Only a ruling can make it stop blocking, and not the way in which it is put again.
        finding = replace(
            finding, severity=min(finding.severity, known.severity, key=SEVERITIES.index), preexisting=known.preexisting
        )
    return Tracked(**asdict(replace(finding, id=known.id, status=status)), history=(*known.history, said))


def _ruled(
    number: int, tree: str, changed: set[str], known: Tracked, ruling: Ruling | None, reverify: Reverify
) -> Tracked:
    found = reverify(known, None)
    if ruling is None and known.is_confirmed and not found.is_confirmed:
        ruling = Ruling(
            known.id, "confirm", "It gave no ruling, but the quoted code is gone and was not reported again."
        )
    if ruling and ruling.action != "insist":
        fate: Resolution = "fixed" if ruling.action == "confirm" and changed else "withdrawn"
        settled = replace(
            known, fate=fate, status="withdrawn" if fate == "withdrawn" else known.status, settled_on=tree
        )
        return _noted(settled, Exchange(number, "reviewer", ruling.action, ruling.reason))
    if (
        known.is_confirmed and not found.is_confirmed
    ):  # it was verified once, and the reviewer says that the edit did not mend it
        return _noted(known, Exchange(number, "reviewer", "restate", ruling.reason if ruling else ""))
    status = "disputed" if found.is_confirmed and _last_answer(known) == "rebutted" else found.status
    held = replace(
        known,
        status=status,
        note=found.note,
        line_start=found.line_start,
        line_end=found.line_end,
        excerpt=found.excerpt,
    )
    return _noted(
        held, Exchange(number, "reviewer", "insist", ruling.reason if ruling else "It gave no ruling, so this stands.")
    )


def _last_answer(finding: Tracked) -> str | None:
    return finding.history[-1].action if finding.history and finding.history[-1].role == "author" else None


def _noted(finding: Tracked, said: Exchange) -> Tracked:
    return replace(finding, history=(*finding.history, said))

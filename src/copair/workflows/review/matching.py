"""Recognises a finding that is reported again, in other words or at another place."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import TypeVar

from copair.workflows.review.duplicates import share_words
from copair.workflows.review.findings import Finding

Known = TypeVar("Known", bound=Finding)

NEARBY_LINES = 10
# The share of all their words that two nearby findings must have in common to be one.
SHARED_WORDS_IF_NEARBY = 0.4
# On one quote, the share of the shorter one's keywords. Different faults of one change often share a third of them.
SHARED_KEYWORDS_IF_SAME_QUOTE = 0.45
_STEM_LETTERS = 6
_FILLER = frozenset(
    """after all also and any are because been before being but can did does for from had has have instead into its
    not now only should than that the their them then there they this was were what when where which while who will
    with would""".split()  # noqa: SIM905
)


class _Match(IntEnum):
    """How well a reported finding matches a known one, from worst to best."""

    NONE = 0
    CLAIM = 1
    TITLE = 2
    TITLE_AND_CLAIM = 3


def best_match(finding: Finding, known: Sequence[Known]) -> Known | None:
    matches = [candidate for candidate in known if _match(finding, candidate) != _Match.NONE]
    return max(matches, key=lambda candidate: _match(finding, candidate), default=None)


def _match(new: Finding, old: Finding) -> _Match:
    """Compare both place and claim, since one line can hold two faults and one title can fit two places."""
    same_quote = _without_spaces(new.quote) == _without_spaces(old.quote)
    similar_title = share_words(new.title, old.title)
    if new.file != old.file:
        if same_quote and similar_title:  # The code has moved to another file.
            return _Match.CLAIM
        return _Match.NONE

    nearby = quotes_overlap(new, old) or abs(old.line_start - new.line_start) <= NEARBY_LINES
    # An open finding that is restated under its exact title may have moved anywhere in the file.
    restated = old.is_open and new.title == old.title
    title_matches = similar_title and (nearby or restated)

    new_claim = f"{new.title} {new.scenario}"
    old_claim = f"{old.title} {old.scenario}"
    more_severe = new.is_graver_than(old)
    claim_matches = nearby and share_words(new_claim, old_claim, SHARED_WORDS_IF_NEARBY)
    if same_quote and not more_severe and _shared_keywords(new_claim, old_claim) > SHARED_KEYWORDS_IF_SAME_QUOTE:
        claim_matches = True

    if title_matches and claim_matches:
        return _Match.TITLE_AND_CLAIM
    if title_matches:
        return _Match.TITLE
    if claim_matches:
        return _Match.CLAIM
    return _Match.NONE


def _shared_keywords(first: str, second: str) -> float:
    shorter, longer = sorted([_keywords(first), _keywords(second)], key=len)
    return len(shorter & longer) / max(len(shorter), 1)


def _keywords(text: str) -> set[str]:
    return {word[:_STEM_LETTERS] for word in re.findall(r"[^\W_]{3,}|\d+", text.lower()) if word not in _FILLER}


def _without_spaces(quote: str) -> str:
    return "".join(quote.split())


def quotes_overlap(first: Finding, second: Finding) -> bool:
    shorter, longer = sorted([_without_spaces(first.quote), _without_spaces(second.quote)], key=len)
    return shorter in longer


def is_another_copy(report: Finding, known: Finding) -> bool:
    """Tell whether a report quotes the same code elsewhere in the file. Both must be at their present lines."""
    if "unverified" in (report.status, known.status) or known.quote_is_gone:
        return False
    is_apart = report.line_end < known.line_start or known.line_end < report.line_start
    return is_apart and (report.file, report.side) == (known.file, known.side) and quotes_overlap(report, known)

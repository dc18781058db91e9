"""The hidden marker with which each of copair's comments begins. In CI, it is all the memory that there is.

A marker counts only at the very start of a body, where no model's text ever is.
"""

import base64
import re
from typing import Literal

import msgspec
from msgspec import Struct

from copair.base import records
from copair.base.secrets import mask
from copair.base.text import storable
from copair.config.model import Severity
from copair.workflows.review.findings import Finding
from copair.workflows.review.matching import best_match

_MARKER = re.compile(r"<!-- copair:1 ([A-Za-z0-9+/=]+) -->")


class Marker(Struct, frozen=True, omit_defaults=True):
    kind: Literal["finding", "review", "summary"]
    head: str
    findings: list[Finding] = []
    """The identity of each finding that the body reports."""
    has_proofs: bool = False
    closed: list[str] = []
    """In a summary, the keys of the posted findings that were fixed or withdrawn."""
    severities: dict[str, Severity] = {}
    """In a summary, the present severity of each finding that was posted with another, by its key."""

    def __str__(self) -> str:
        return f"<!-- copair:1 {base64.b64encode(msgspec.json.encode(self)).decode()} -->"


def read(body: str | None) -> Marker | None:
    found = _MARKER.match(body or "")
    if not found:
        return None
    try:
        return msgspec.json.decode(base64.b64decode(found[1]), type=Marker)
    except (ValueError, msgspec.DecodeError):
        return None


def identity(finding: Finding) -> Finding:
    """Return as much of a finding as it takes to recognise it. It has no script, and always fits in a comment."""
    return Finding(
        severity=finding.severity,
        title=_start_of(finding.title, 300),
        file=storable(finding.file)[:1000],
        side=finding.side,
        line_start=finding.line_start,
        line_end=finding.line_end,
        quote=_start_of(finding.quote, 2000),
        scenario=_start_of(finding.scenario, 1500),
        fix="",
        preexisting=finding.preexisting,
        status=finding.status,
        by=finding.by,
        seconded=finding.seconded,
    )


def key_of(posted: Finding) -> str:
    """Return the name by which a summary's marker refers to a finding in another marker."""
    return records.digest(_words(posted))[:12]


def pair_up(findings: list[Finding], known: list[Finding]) -> dict[int, int]:
    """Map the index of each finding that is known to its index in `known`. No two findings get the same one."""
    identities = [identity(finding) for finding in findings]
    free = dict(enumerate(known))
    pairs: dict[int, int] = {}
    for same_words_only in (True, False):
        for index, finding in enumerate(identities):
            candidates = [other for other in free.values() if not same_words_only or _words(other) == _words(finding)]
            if index not in pairs and (match := best_match(finding, candidates)):
                pairs[index] = next(place for place, other in free.items() if other is match)
                del free[pairs[index]]
    return pairs


def _words(finding: Finding) -> tuple[str, ...]:
    return finding.file, finding.title, finding.quote, finding.scenario


def _start_of(text: str, most: int) -> str:
    """Return masked text, cut between two words, since a quote is found only as whole tokens."""
    text = storable(mask(text))
    if len(text) <= most:
        return text
    return re.sub(r"\w+\Z|\W\Z", "", text[: most + 1]) or text[:most]

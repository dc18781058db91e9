"""Joins findings that describe one fault, and puts them in the order in which to read them."""

import re

import msgspec

from copair.config.model import SEVERITIES
from copair.workflows.review.findings import Duplicate, Finding


def merged(findings: list[Finding]) -> list[Finding]:
    """The most serious wording leads, and the others are kept beside it."""
    leaders: list[Finding] = []
    for finding in sorted(findings, key=reading_order):
        index = next((i for i, leader in enumerate(leaders) if _is_duplicate(leader, finding)), None)
        if index is None:
            leaders.append(finding)
        else:
            leaders[index] = _joined(leaders[index], finding)
    return [msgspec.structs.replace(finding, id=f"F{number}") for number, finding in enumerate(leaders, 1)]


def reading_order(finding: Finding) -> tuple[object, ...]:
    standing = {"unverified": 1, "withdrawn": 2}.get(finding.status, 0)
    return standing, finding.preexisting, SEVERITIES.index(finding.severity), finding.file, finding.line_start


def share_words(first: str, second: str, share: float = 0.5) -> bool:
    ours, theirs = ({*re.findall(r"\w{3,}|\d+", text.lower())} or {text} for text in (first, second))
    return len(ours & theirs) / len(ours | theirs) > share


def _is_duplicate(leader: Finding, finding: Finding) -> bool:
    if (leader.file, leader.side, leader.status) != (finding.file, finding.side, finding.status):
        return False
    if leader.line_start > finding.line_end or finding.line_start > leader.line_end:
        return False
    if share_words(leader.title, finding.title):
        return True
    # A line can hold two faults, but two reviewers seldom give one fault the same title.
    ours, theirs = (f"{one.title} {one.scenario} {one.fix}" for one in (leader, finding))
    return finding.by[0] not in leader.by and share_words(ours, theirs, share=0.25)


def _joined(leader: Finding, finding: Finding) -> Finding:
    echo = Duplicate(finding.by[0], finding.severity, finding.title, finding.scenario, finding.fix)
    repeats = (finding.title, finding.scenario) == (leader.title, leader.scenario)
    return msgspec.structs.replace(
        leader, by=sorted({*leader.by, *finding.by}), also=leader.also if repeats else (*leader.also, echo)
    )

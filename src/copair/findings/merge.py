"""Joins findings that describe one fault, and puts them in the order in which to read them."""

import re

import msgspec

from copair.config.model import SEVERITIES
from copair.findings.model import Echo, Finding

SHARE_OF_WORDS_IN_COMMON = 0.5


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


def share_words(first: str, second: str) -> bool:
    ours, theirs = ({*re.findall(r"\w{3,}|\d+", text.lower())} or {text} for text in (first, second))
    return len(ours & theirs) / len(ours | theirs) > SHARE_OF_WORDS_IN_COMMON


def _is_duplicate(leader: Finding, finding: Finding) -> bool:
    if (leader.file, leader.side, leader.status) != (finding.file, finding.side, finding.status):
        return False
    if leader.line_start > finding.line_end or finding.line_start > leader.line_end:
        return False
    # One reviewer may find two faults in a line. Two who quote the same lines most likely found one.
    same_lines = (leader.line_start, leader.line_end) == (finding.line_start, finding.line_end)
    return share_words(leader.title, finding.title) or (same_lines and finding.by[0] not in leader.by)


def _joined(leader: Finding, finding: Finding) -> Finding:
    echo = Echo(finding.by[0], finding.severity, finding.title, finding.scenario, finding.fix)
    repeats = (finding.title, finding.scenario) == (leader.title, leader.scenario)
    return msgspec.structs.replace(
        leader, by=sorted({*leader.by, *finding.by}), also=leader.also if repeats else (*leader.also, echo)
    )

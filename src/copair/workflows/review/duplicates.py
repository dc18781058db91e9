"""Merges findings that describe one fault, and sorts them into the order in which to read them."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from copair.config.model import SEVERITIES
from copair.workflows.review.findings import Duplicate, Finding

# The share of their words that two texts must exceed to count as alike.
ALIKE_TITLES = 0.5
ALIKE_DESCRIPTIONS = 0.25
_STATUS_RANKS = {"verified": 0, "disputed": 0, "unverified": 1, "withdrawn": 2}


def merged(findings: list[Finding], replies: Sequence[list[Finding]] = ()) -> list[Finding]:
    """Return one numbered finding for each fault. A proved or more serious wording leads, with the others in `also`.

    Findings that one of the `replies` proves by different scripts stay apart, since a fix must pass each script.
    """
    scripts_by_reply = [{finding.repro for finding in reply if finding.is_proved} for reply in replies]
    leaders: list[Finding] = []
    for finding in sorted(findings, key=_reading_order):
        for index, leader in enumerate(leaders):
            proved_apart = any(len(scripts & {leader.repro, finding.repro}) == 2 for scripts in scripts_by_reply)
            if _is_duplicate(leader, finding) and not proved_apart:
                leaders[index] = _joined(leader, finding)
                break
        else:
            leaders.append(finding)
    return numbered(leaders)


def numbered(findings: list[Finding], start: int = 1) -> list[Finding]:
    return [replace(finding, id=f"F{number}") for number, finding in enumerate(findings, start)]


def share_words(first: str, second: str, share: float = ALIKE_TITLES) -> bool:
    """Return whether more than `share` of the words of two texts are in both."""
    first_words, second_words = _words(first), _words(second)
    return len(first_words & second_words) / len(first_words | second_words) > share


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{3,}|\d+", text.lower())) or {text}


def _reading_order(finding: Finding) -> tuple[object, ...]:
    severity_rank = SEVERITIES.index(finding.severity)
    standing = (_STATUS_RANKS[finding.status], finding.preexisting, not finding.is_proved)
    return *standing, severity_rank, finding.file, finding.line_start


def _is_duplicate(leader: Finding, finding: Finding) -> bool:
    if (leader.file, leader.side, leader.status) != (finding.file, finding.side, finding.status):
        return False
    if leader.line_start > finding.line_end or finding.line_start > leader.line_end:
        return False
    if share_words(leader.title, finding.title):
        return True
    # A line can hold two faults, but two reviewers seldom give one fault the same title.
    by_another_reviewer = finding.by[0] not in leader.by
    return by_another_reviewer and share_words(_description(leader), _description(finding), ALIKE_DESCRIPTIONS)


def _description(finding: Finding) -> str:
    return f"{finding.title} {finding.scenario} {finding.fix}"


def _joined(leader: Finding, finding: Finding) -> Finding:
    severity = min(leader.severity, finding.severity, key=SEVERITIES.index)  # a proved one leads, even if milder
    leader = replace(leader, by=sorted({*leader.by, *finding.by}), severity=severity)
    if leader.proof is None:
        leader = replace(leader, repro=finding.repro, proof=finding.proof)
    return with_wording_of(with_weakness_of(leader, finding), finding)


def with_weakness_of(leader: Finding, finding: Finding) -> Finding:
    """Return `leader` as a vulnerability if another report calls it one, so that its script is not published."""
    return replace(
        leader, cwe=leader.cwe or finding.cwe, exploitability=leader.exploitability or finding.exploitability
    )


def with_wording_of(leader: Finding, finding: Finding) -> Finding:
    """Return `leader` with the words of another report of its fault, if those differ."""
    if (finding.title, finding.scenario) == (leader.title, leader.scenario):
        return leader
    duplicate = Duplicate(
        by=finding.by[0], severity=finding.severity, title=finding.title, scenario=finding.scenario, fix=finding.fix
    )
    return replace(leader, also=(*leader.also, duplicate))

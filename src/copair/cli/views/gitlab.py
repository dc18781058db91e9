"""A review as a GitLab Code Quality report."""

import json
from typing import Any

from copair.base.text import one_line
from copair.cli.views import annotations
from copair.config.model import Severity
from copair.workflows.reports import wording
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result

SEVERITIES: dict[Severity, str] = {"critical": "blocker", "high": "critical", "medium": "major", "low": "minor"}
MAX_DESCRIPTION_CHARACTERS = 2000


def code_quality(result: Result, job_id: str) -> str:
    """Return the open findings. The report has no place for a verdict, so an inconclusive one is an entry too."""
    entries = [
        _entry(
            _description(finding, result),
            check=f"copair/{finding.severity}",
            fingerprint=fingerprint,
            severity=SEVERITIES[finding.severity],
            place=annotations.place_of(finding, result),
        )
        for finding, fingerprint in annotations.with_fingerprints(result)
        if finding.is_open
    ]
    if gap := annotations.gap_in(result):
        entries.append(
            _entry(gap.text, check=annotations.GAP_RULE, fingerprint=gap.fingerprint, severity="major", place=gap.place)
        )
    return json.dumps(entries, indent=2)


def _description(finding: Finding, result: Result) -> str:
    tags = ", ".join(wording.tags(finding, result))
    return f"{finding.title} ({finding.place}, {tags}). Scenario: {finding.scenario} Fix: {finding.fix}"


def _entry(text: str, *, check: str, fingerprint: str, severity: str, place: annotations.Place) -> dict[str, Any]:
    return {
        "description": one_line(text, MAX_DESCRIPTION_CHARACTERS),
        "check_name": check,
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": place.path, "lines": {"begin": place.start, "end": place.end}},
    }

"""Decides which posted findings are fixed. That takes evidence: a review's silence is not enough."""

from copair.git.store import Store
from copair.workflows.review.evidence import Evidence, find_again
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Result
from copair.workflows.review.pull_request import markers
from copair.workflows.review.pull_request.history import Posted


def fixed_among(
    unreported: list[Posted], result: Result, *, head: str, store: Store, evidence: Evidence
) -> list[Posted]:
    """Return those that the review shows as fixed, and those of an older commit whose quoted code is gone."""
    shown = [*result.fixed, *(finding for finding in result.findings if finding.progress == "fixed")]
    shown_as_fixed = markers.pair_up(shown, [entry.finding for entry in unreported]).values()
    is_complete = result.verdict != "inconclusive" and not result.coverage.unread
    skipped = {entry.file for entry in result.coverage.skipped}

    def has_vanished(entry: Posted) -> bool:
        if not is_complete or entry.marker.head == head or entry.finding.file in skipped:
            return False
        return entry.finding.is_confirmed and not _is_still_quotable(entry.finding, store, evidence)

    return [entry for index, entry in enumerate(unreported) if index in shown_as_fixed or has_vanished(entry)]


def _is_still_quotable(finding: Finding, store: Store, evidence: Evidence) -> bool:
    """Tell whether the quoted code is in its file or, if that may have been renamed, in any changed file."""
    paths = [finding.file]
    with store.blobs() as blobs:
        if blobs.read_path(evidence.as_shown(finding.side), finding.file) is None:
            paths += evidence.touched
    return find_again(store, evidence, finding, paths) is not None

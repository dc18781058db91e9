"""Sets aside the findings that people have dismissed, for as long as their quoted code stands."""

import json

from msgspec.structs import replace

from copair.agents.prompt import Material, compose, instructions
from copair.base import records
from copair.base.project import Project
from copair.base.text import one_line
from copair.git.store import Store
from copair.jobs.folder import JobFolder
from copair.workflows.review.duplicates import numbered
from copair.workflows.review.evidence import Evidence, find_again
from copair.workflows.review.findings import Finding
from copair.workflows.review.matching import best_match, is_another_copy, quotes_overlap
from copair.workflows.review.model import Request, Result
from copair.workflows.review.recall import dismissal_files

MAX_TOLD = 30
MAX_TOLD_CHARACTERS = 300


def standing(store: Store, evidence: Evidence, dismissed: list[Finding], files: set[str]) -> list[Finding]:
    """Return the dismissed findings whose quotes are still in one of these files, at their present lines."""
    renamed = {touched.old_path: path for path, touched in evidence.touched.items()}
    candidates = [replace(finding, file=renamed.get(finding.file, finding.file)) for finding in dismissed]
    located = [find_again(store, evidence, finding, [finding.file]) for finding in candidates if finding.file in files]
    return list(filter(None, located))


def applied(store: Store, evidence: Evidence, dismissed: list[Finding], findings: list[Finding]) -> list[Finding]:
    """Return the findings with exactly the given dismissals, and then the change's other dismissed findings."""
    files = {*evidence.touched, *(finding.file for finding in findings)}
    in_force = standing(store, evidence, dismissed, files)
    marked, reported = [], []
    for finding in findings:
        match = covering(finding, in_force)
        if finding.quote_is_gone:  # only a dismissal that was made after its code changed still holds
            match = match_for(finding, [other for other in dismissed if other.quote_is_gone])
        marked.append(replace(finding, dismissal=match and match.dismissal))
        reported.append(match)
    others = [finding for finding in in_force if finding not in reported and finding.file in evidence.touched]
    last = max((int(finding.id[1:]) for finding in findings), default=0)
    return [*marked, *numbered(others, start=last + 1)]


def result_as_of_now(project: Project, review: JobFolder) -> Result:
    """Return a finished review's result under the dismissals that the user has made or undone since."""
    request, result = records.read(review.request_file, Request), records.read(review.result_file, Result)
    shared = [finding for finding in result.findings if finding.dismissal and finding.dismissal.shared]
    dismissed = dismissal_files.own_and(project, shared)
    store = Store(project, review.store)
    return result.with_findings(applied(store, request.evidence, dismissed, result.findings))


def covering(finding: Finding, in_force: list[Finding]) -> Finding | None:
    """Return the dismissed finding, of those at their present lines, that this one repeats at the same place."""
    return match_for(finding, [other for other in in_force if not is_another_copy(finding, other)])


def match_for(finding: Finding, dismissed: list[Finding]) -> Finding | None:
    """Return the dismissed finding that this one repeats. A graver report in other words is a different fault."""
    if finding.status == "withdrawn":
        return None
    candidates = [
        other
        for other in dismissed
        if (other.file, other.side) == (finding.file, finding.side)
        and quotes_overlap(finding, other)
        and (finding.title == other.title or not finding.is_graver_than(other))
    ]
    return best_match(finding, candidates)


def briefing(in_force: list[Finding], files: list[str]) -> str:
    """Return what to tell the reviewer of these files, or "" if nothing in them was dismissed."""
    rows = [
        {
            "place": finding.place,
            "title": finding.title,
            "scenario": one_line(finding.scenario, MAX_TOLD_CHARACTERS),
            "reason": one_line(finding.dismissal.reason, MAX_TOLD_CHARACTERS),
        }
        for finding in in_force
        if finding.dismissal and finding.file in files
    ]
    if not rows:
        return ""
    text = json.dumps(rows[-MAX_TOLD:], indent=1, ensure_ascii=False)
    return compose(instructions(__file__, "dismissed"), Material("dismissed", text))

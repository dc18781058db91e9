"""Makes a build's task and scope from the open findings of a finished review, for `copair build --fix JOB`."""

import posixpath
import re
from typing import NamedTuple

from msgspec.structs import replace

from copair.base.errors import Refused
from copair.base.project import Project
from copair.base.text import count, listed
from copair.git.patterns import matcher
from copair.git.store import Store
from copair.jobs.folder import JobFolder, find_job
from copair.workflows.review.change.source_files import TESTS
from copair.workflows.review.evidence import Evidence, find_again
from copair.workflows.review.findings import Finding
from copair.workflows.review.pull_request.pinned import pinned_by
from copair.workflows.review.recall import dismissals

# A job's id, or its beginning or its end. A word such as "faded" is a task.
_JOB_NAME = re.compile(r"(?=.*\d)[\da-f-]{4,}")


class FindingsToFix(NamedTuple):
    findings: list[Finding]
    task: str
    scope: list[str]
    notices: list[str]


def review_named(project: Project, text: str) -> JobFolder | None:
    """Return the job that the argument of `--fix` names, or None if that is a task in words."""
    if not _JOB_NAME.fullmatch(text):
        return None
    return find_job(project, text)


def to_fix(store: Store, review: JobFolder, tree: str) -> FindingsToFix:
    """Return a review's open findings. The scope is their files, the reviewed ones and the project's tests."""
    if review.stored().kind != "review" or review.status().state != "done":
        raise Refused(f"--fix takes a finished review, and job {review.id} is not one.")
    result = dismissals.result_as_of_now(store.project, review)
    findings = [finding for finding in result.findings if finding.is_open and finding.is_confirmed]
    if not findings:
        raise Refused(f"Review {review.id} has no open finding, so there is nothing to fix.")
    notices = []
    pinned = pinned_by(review)
    if pinned and not pinned.may_run and any(finding.repro for finding in findings):
        findings = [replace(finding, repro=None, proof=None) for finding in findings]
        notices.append(f"Review {review.id} was of a fork's code, without --run, so its scripts were left out.")
    paths = store.paths_in(tree)
    files = list(dict.fromkeys(finding.file for finding in findings))
    names = listed([posixpath.basename(path) for path in files], 2)
    return FindingsToFix(
        findings=_located(store, tree, findings, review.id),
        task=f"Fix {count(len(findings), 'review finding')} in {names}",
        scope=list(dict.fromkeys([*files, *result.coverage.reviewed, *_patterns_of_tests(paths)])),
        notices=notices,
    )


def _located(store: Store, tree: str, findings: list[Finding], job_id: str) -> list[Finding]:
    """Return the findings at their present lines. Refuse if all of them are about code that is not there."""
    evidence = Evidence(base_tree=tree, tree=tree, touched={}, withheld=[], whole_files=False)
    now = [find_again(store, evidence, finding, [finding.file]) for finding in findings]
    if not any(now) and not any(finding.side == "old" or finding.quote_is_gone for finding in findings):
        raise Refused(f"The code that review {job_id} quotes is not in your files. Check it out, or review again.")
    return [replace(here or finding, progress=None) for finding, here in zip(findings, now, strict=True)]


def _patterns_of_tests(paths: list[str]) -> list[str]:
    """Return the usual patterns of tests that this project uses, so that a script can be kept as a test."""
    tests = list(filter(matcher(TESTS), paths))
    return [pattern for pattern in TESTS if any(map(matcher([pattern]), tests))] or ["tests/"]

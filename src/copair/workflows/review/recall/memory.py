"""Keeps, for each branch, the findings of its reviews and the jobs that a later review can follow.

The findings are kept apart from the jobs, so that pruning a job closes none of them.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from copair.base import records
from copair.base.homes import private_folder
from copair.base.process.locks import wait_for_lock
from copair.base.project import Project
from copair.git import branches
from copair.git.store import Store
from copair.workflows.review.evidence import Evidence
from copair.workflows.review.findings import Finding
from copair.workflows.review.matching import best_match
from copair.workflows.review.model import Recall, Request, Result

FORMAT = 1
MAX_CLOSED = 30
MAX_JOBS = 10

Versions = dict[str, str | None]
"""The object that each of some files is, or None for a file that was deleted."""


class Remembered(Struct, frozen=True):
    finding: Finding
    base: str | None
    files: Versions
    """The changed files that brought the fault: its own or, if that was not changed, all of them."""
    is_on_added_lines: bool
    tree: str = ""
    """The snapshot in which it was found."""

    @property
    def is_open(self) -> bool:
        return self.finding.is_open and self.finding.progress != "fixed"


class Memory(Struct, frozen=True):
    findings: list[Remembered] = []
    jobs: dict[str, str] = {}
    """The last complete review under each set of terms, oldest first."""
    last_job: str | None = None
    head: str | None = None
    """The branch's last commit of its own at that job."""
    updated: float = 0
    format: int = FORMAT


def load(project: Project, branch: str) -> Memory:
    return records.read_optional(_file(project, branch), Memory) or Memory()


def follow_rename(store: Store, branch: str) -> None:
    """Give a branch that has no memory that of its former name, if there is one."""
    file = _file(store.project, branch)
    if file.exists() or not file.parent.exists():
        return
    for name in branches.former_names(store, branch):
        if former := records.read_if_intact(_file(store.project, name), Memory):
            with _locked(store.project, branch):
                if not file.exists():
                    records.write(file, former)
            return


def key_of(finding: Finding) -> str:
    """Return the name by which the memory knows a finding. One that was carried has it already."""
    return finding.key or records.digest(finding.claim)[:12]


def versions_of(evidence: Evidence) -> Versions:
    """Return the files of a change. A renamed one is there under both of its names."""
    renamed = {touched.old_path: touched.new_object for touched in evidence.touched.values() if touched.old_path}
    return renamed | {path: touched.new_object for path, touched in evidence.touched.items()}


def remember(job_id: str, request: Request, result: Result, *, is_complete: bool) -> None:
    """Add a review to its branch's memory. What another review has added meanwhile is kept."""
    recall = request.recall
    assert recall
    with _locked(request.source, recall.branch) as file:
        memory = Memory()
        if not recall.is_damaged:
            memory = load(request.source, recall.branch)
        jobs = {terms: job for terms, job in memory.jobs.items() if job not in recall.forgotten_jobs}
        if is_complete:
            jobs.pop(recall.terms, None)
            jobs[recall.terms] = job_id
        updated = Memory(
            findings=_without_old_closed(_updated(memory.findings, request, result, recall)),
            jobs=dict(list(jobs.items())[-MAX_JOBS:]),
            last_job=job_id,
            head=recall.head,
            updated=time.time(),
        )
        records.write(file, updated)


def remember_rulings(request: Request, ruled: list[Finding]) -> None:
    """Record what a reply has made of some findings of a finished review.

    That counts for nothing where a later review has added to a finding, since the reply was not about that.
    """
    assert request.recall
    asked = {reviewer.model_choice.agent for reviewer in request.reviewers}
    with _locked(request.source, request.recall.branch) as file:
        memory = load(request.source, request.recall.branch)
        entries = {entry.finding.key: entry for entry in memory.findings}
        for finding in ruled:
            key = _key_among(finding, [entry.finding for entry in memory.findings])
            entry = entries.get(key)
            if entry and asked.issuperset(entry.finding.by) and not entry.finding.outweighs(finding):
                changes = {name: getattr(finding, name) for name in ("status", "by", "note", "witness", "seconded")}
                entries[key] = replace(entry, finding=replace(entry.finding, **changes))
        records.write(file, replace(memory, findings=list(entries.values())))


def forget_pruned(project: Project) -> None:
    """Delete the memory of each branch that has no open finding, and whose last job no longer exists."""
    for file in (project.state / "branches").glob("*.json"):
        with wait_for_lock(file.with_name("lock"), lambda: None):
            memory = records.read_if_intact(file, Memory)
            if not memory or any(entry.is_open for entry in memory.findings):
                continue
            if not (project.state / "jobs" / str(memory.last_job)).exists():
                file.unlink()


def _updated(entries: list[Remembered], request: Request, result: Result, recall: Recall) -> list[Remembered]:
    by_key = {entry.finding.key: entry for entry in entries if entry.finding.key not in recall.forgotten}
    carried = {finding.key for finding in (*result.findings, *result.fixed)}
    unseen = [entry.finding for key, entry in by_key.items() if entry.is_open and key not in carried]
    for finding in result.fixed:
        if entry := by_key.pop(finding.key, None):
            by_key[finding.key] = replace(entry, finding=finding)
    for finding in result.findings:
        key = _key_among(finding, unseen)
        unseen = [other for other in unseen if other.key != key]
        known = by_key.get(key)
        # A fault that is older than this change, as one of staged files, may still be the branch's own.
        is_only_inherited = known and finding.is_open and finding.preexisting and not known.finding.preexisting
        if finding.dismissal or is_only_inherited or not (known or finding.is_open):
            continue
        by_key.pop(key, None)
        by_key[key] = _entry(replace(finding, key=key), request)
        if known and known.is_open:
            by_key[key] = replace(by_key[key], tree=known.tree)
    return list(by_key.values())


def _key_among(finding: Finding, known: list[Finding]) -> str:
    """Return the key of a finding or, if another review has found the same fault, the key of that."""
    key = key_of(finding)
    if finding.key or any(other.key == key for other in known):
        return key
    return key_of(best_match(finding, known) or finding)


def _entry(finding: Finding, request: Request) -> Remembered:
    files = versions_of(request.evidence)
    if finding.file in files:
        files = {finding.file: files[finding.file]}
    return Remembered(finding, request.base, files, request.evidence.adds(finding), request.evidence.tree)


def _without_old_closed(entries: list[Remembered]) -> list[Remembered]:
    closed = [entry for entry in entries if not entry.is_open]
    return [*closed[-MAX_CLOSED:], *(entry for entry in entries if entry.is_open)]


@contextmanager
def _locked(project: Project, branch: str) -> Iterator[Path]:
    file = _file(project, branch)
    with wait_for_lock(private_folder(file.parent) / "lock", lambda: None):
        yield file


def _file(project: Project, branch: str) -> Path:
    return project.state / "branches" / f"{records.digest(ascii(branch))[:24]}.json"

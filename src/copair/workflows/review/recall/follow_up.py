"""Turns the request for a whole change into one that follows the last review of its branch."""

from functools import partial

from msgspec.structs import replace

from copair import __version__
from copair.agents.prompt import Material
from copair.base import records
from copair.base.environment import is_confined
from copair.base.errors import Failure, NewerFormat
from copair.git import branches, revisions
from copair.git.store import Store
from copair.jobs.folder import JobFolder
from copair.workflows.review.change.scope import Scope
from copair.workflows.review.duplicates import numbered
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Recall, Request, Result
from copair.workflows.review.prepare import Prepared
from copair.workflows.review.recall import delta, dismissals, earlier, memory
from copair.workflows.review.recall.memory import Memory, Remembered

_KEPT_IF_CONFINED = "Under --confined, --fresh reads everything again but drops no open finding."


def with_memory(store: Store, scope: Scope, prepared: Prepared, folder: JobFolder) -> Request:
    """Return the request with the branch's open findings and, where that is sound, only what has changed."""
    assert scope.branch
    request = prepared.request
    recall = Recall(
        branch=scope.branch,
        terms=_terms(scope, prepared),
        head=scope.head if scope.head != scope.base else None,
        whole_prompts=[records.digest(assignment.prompt) for assignment in request.assignments],
    )
    try:
        memory.follow_rename(store, scope.branch)
        known = memory.load(store.project, scope.branch)
    except NewerFormat:
        raise
    except Failure as failure:
        notice = f"The findings of this branch's earlier reviews were not carried over. {failure.message}"
        return replace(request, recall=replace(recall, is_damaged=True), notices=[*request.notices, notice])
    if _is_of_other_work(store, scope, known):
        known, recall = _without_other_work(store, request, known, recall)
    last = None
    if job_id := known.jobs.get(recall.terms):
        last = _last_review(folder.sibling(job_id), request)
    entries = [entry for entry in known.findings if _belongs(store, entry, request, last)]
    if request.fresh and not is_confined():
        forgotten = [*recall.forgotten, *(entry.finding.key for entry in entries)]
        return replace(request, recall=replace(recall, forgotten=forgotten, forgotten_jobs=list(known.jobs.values())))
    carried = _carried(store, request, entries)
    watched = [finding.key for finding in carried if _is_watched(finding, request)]
    unedited = [entry.finding.key for entry in entries if entry.tree == request.evidence.tree]
    recall = replace(recall, watched=watched, unedited=unedited)
    has_open_findings = any(finding.is_open and finding.key not in watched for finding in carried)
    if request.fresh and has_open_findings:
        request = replace(request, notices=[*request.notices, _KEPT_IF_CONFINED])
    if last and not request.fresh and (assignments := delta.assignments_since(store, last, prepared)):
        request = replace(request, assignments=assignments)
        recall = replace(recall, follows=last.folder.id, only_changes=True)
    elif has_open_findings:
        recall = replace(recall, follows=known.last_job)
    return replace(request, earlier=carried, recall=recall)


def _terms(scope: Scope, prepared: Prepared) -> str:
    """Return a digest of all that must be the same for one review to stand in for a part of another."""
    request = prepared.request
    briefing = [
        section
        for section in prepared.briefing
        if not (isinstance(section, Material) and section.name in delta.CHANGING_MATERIAL)
    ]
    choices = [request.reviewers, request.fail_on, request.second_witness, request.permissions, bool(request.run)]
    return records.digest(
        [__version__, request.base, ascii([scope.paths, briefing]), scope.staged, prepared.lens, choices]
    )


def _last_review(folder: JobFolder, request: Request) -> delta.LastReview | None:
    """Return a review to follow, unless it was pruned, or was told to leave out what is no longer dismissed."""
    its_request = records.read_if_intact(folder.request_file, Request)
    result = records.read_if_intact(folder.result_file, Result)
    if not (its_request and result):
        return None
    dismissed = [finding.dismissal for finding in request.dismissed]
    if any(finding.dismissal not in dismissed for finding in its_request.dismissed):
        return None
    return delta.LastReview(folder, its_request, result)


def _is_of_other_work(store: Store, scope: Scope, known: Memory) -> bool:
    """Tell whether the branch has been created anew since its last review, and without the commits that it had."""
    if not known.last_job or not scope.branch or not scope.head:
        return False
    if branches.created_at(store, scope.branch) < int(known.updated):
        return False
    return not (known.head and revisions.contains(store, scope.head, known.head))


def _without_other_work(store: Store, request: Request, known: Memory, recall: Recall) -> tuple[Memory, Recall]:
    """Forget all but the findings whose code this change adds too."""
    kept, forgotten = [], []
    for entry in known.findings:
        if _is_added(store, request, entry.finding):
            kept.append(entry)
        else:
            forgotten.append(entry.finding.key)
    recall = replace(recall, forgotten=forgotten, forgotten_jobs=list(known.jobs.values()))
    return replace(known, findings=kept, jobs={}), recall


def _belongs(store: Store, entry: Remembered, request: Request, last: delta.LastReview | None) -> bool:
    """Tell whether this review is to account for a finding. The others wait for a review that has their files."""
    if last and any(entry.finding.key == memory.key_of(finding) for finding in last.result.findings if finding.is_open):
        return True
    if memory.versions_of(request.evidence).keys().isdisjoint(entry.files):
        return entry.is_open and _is_added(store, request, entry.finding)  # as when a new file has been renamed
    if entry.finding.progress == "fixed":  # it is open again if its quote is back, or its script fails again
        may_be_back = entry.finding.excerpt is None or _is_watched(entry.finding, request)
        return may_be_back and _is_added(store, request, entry.finding)
    return True


def _is_watched(finding: Finding, request: Request) -> bool:
    """Tell whether a proved finding was fixed without a change to its quote, so that only its script can tell."""
    is_proved_fixed = finding.is_proved and finding.note == earlier.SCRIPT_PASSES
    return is_proved_fixed and finding.excerpt is not None and request.run is not None


def _is_added(store: Store, request: Request, finding: Finding) -> bool:
    """Tell whether the change adds the code that a finding quotes."""
    located = earlier.locate(store, request.evidence, finding)
    return located is not None and request.evidence.adds(located)


def _carried(store: Store, request: Request, entries: list[Remembered]) -> list[Finding]:
    """Return the findings to hand to the review, but for the dismissed ones."""
    locate = partial(earlier.locate, store, request.evidence)
    dismissed = dismissals.standing(
        store, request.evidence, request.dismissed, {entry.finding.file for entry in entries}
    )
    findings = []
    for entry in entries:
        finding = replace(entry.finding, seconded=entry.finding.seconded and request.second_witness)
        if dismissed and dismissals.covering(locate(finding) or finding, dismissed):
            continue
        if entry.base != request.base and _is_in_base(entry, locate(finding), request):
            finding = replace(finding, preexisting=True)
        findings.append(finding)
    return numbered(findings)


def _is_in_base(entry: Remembered, located: Finding | None, request: Request) -> bool:
    """Tell whether the work that brought a fault has become part of the base, as by a commit or a merge."""
    evidence = request.evidence
    if located and evidence.adds(located):
        return False
    if located and entry.is_on_added_lines:
        return True
    in_base = {touched.old_path or path: touched.old_object for path, touched in evidence.touched.items()}
    shared = [path for path in entry.files if path in in_base]
    return bool(shared) and all(in_base[path] == entry.files[path] for path in shared)

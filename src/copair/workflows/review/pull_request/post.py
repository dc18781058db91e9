"""Publishes a finished review. Each write is decided from what the pull request has, so a post can be run again."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from msgspec import Struct

from copair.base import records
from copair.base.errors import Failure, Refused
from copair.base.homes import private_folder, state_home
from copair.base.process.locks import wait_for_lock
from copair.base.project import Project
from copair.base.text import count
from copair.git.store import Store
from copair.jobs.folder import JobFolder
from copair.web.github.api import Api, Rejected
from copair.web.github.model import Comment, Details
from copair.web.github.pull_request import MAX_BODY_CHARACTERS, PullRequest
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Request, Result
from copair.workflows.review.pull_request import history, markers
from copair.workflows.review.pull_request.fixes import fixed_among
from copair.workflows.review.pull_request.history import Posted
from copair.workflows.review.pull_request.markers import Marker
from copair.workflows.review.pull_request.new_review import NewReview
from copair.workflows.review.pull_request.pinned import Pinned, pinned_by
from copair.workflows.review.recall import dismissal_files, dismissals


class Standing(NamedTuple):
    """What the summary reports."""

    result: Result
    places: dict[str, Posted]
    """Where each finding is on the pull request, by its id."""
    fixed: list[Posted]
    undecided: list[Posted]
    """Earlier findings that this review neither repeats nor shows as fixed."""
    notices: list[str]


class Wording(Protocol):
    """Writes Markdown of at most `room` characters."""

    def finding(self, finding: Finding, room: int, *, result: Result, with_proofs: bool) -> str: ...

    def summary(self, standing: Standing, room: int) -> str: ...


class Receipt(Struct, frozen=True):
    pull_request: str
    url: str
    verdict: str
    added: int
    already_there: int
    resolved: int
    notices: list[str]


def post(
    project: Project, folder: JobFolder, *, with_proofs: bool, wording: Wording, tell: Callable[[str], None]
) -> Receipt:
    pinned = _require_finished_review(folder)
    address = pinned.address
    key = records.digest([address.host, address.repository.lower(), address.number])
    with wait_for_lock(private_folder(state_home() / "posts") / f"{key}.lock", lambda: None) as lock:
        pull = PullRequest(Api(address.host, tell, locks=[lock]), address)
        details = pull.details()
        _require_unmoved(pinned, details)
        try:
            return _Post(project, folder, pull, details).run(wording, with_proofs)
        except Rejected as error:
            advice = f"`copair jobs post {folder.id}` tries again, and repeats nothing."
            if error.is_denial:
                advice = f"Posting needs a token that may write to pull requests (`pull-requests: write`). {advice}"
            raise Failure(error.kind, error.cause, advice=advice) from error


def _require_finished_review(folder: JobFolder) -> Pinned:
    pinned = pinned_by(folder)
    if pinned is None:
        raise Refused(f"Job {folder.id} is not a review of a pull request. `copair review --pr N` starts one.")
    record = folder.status()
    if not record.complete:
        command = "wait" if record.state == "running" else "resume"
        raise Refused(
            f"Job {folder.id} has not finished, so nothing was posted. Run `copair jobs {command} {folder.id}`."
        )
    return pinned


def _require_unmoved(pinned: Pinned, details: Details) -> None:
    advice = f"Nothing was posted. Run `copair review --pr {pinned.address.url} --post`."
    if details.head.sha != pinned.head:
        move = f"from {pinned.head[:10]} to {details.head.sha[:10]}"
        raise Refused(f"The head of {pinned.address} has moved {move} since this review. {advice}")
    if details.base.ref != pinned.base_branch:
        raise Refused(f"{pinned.address} has got another base branch since this review. {advice}")


class _Post:
    def __init__(self, project: Project, folder: JobFolder, pull: PullRequest, details: Details) -> None:
        self._pull = pull
        self._head = details.head.sha
        self._store = Store(project, folder.store)
        self._request = records.read(folder.request_file, Request)
        self._before = history.posted_findings(pull)
        self._last_summary = history.summary_marker(pull)
        self._dismissed, self._notices = history.dismissed_among(self._before, pull, details)
        self._result = self._as_dismissed_now(records.read(folder.result_file, Result), self._dismissed)
        self._open = [finding for finding in self._result.findings if finding.is_open and finding.progress != "fixed"]

    def run(self, wording: Wording, with_proofs: bool) -> Receipt:
        describe = partial(wording.finding, result=self._result, with_proofs=with_proofs)
        review = NewReview(self._pull, self._head, describe, with_proofs)
        known = places = self._places(self._before)
        if new := [finding for finding in self._open if finding.id not in known]:
            places = self._places(review.add(new, self._before))
        if left_over := len(self._open) - len(places):
            self._notices.append(f"{count(left_over, 'finding')} did not fit in one review. Post again for more.")
        if with_proofs:
            self._add_proofs(review, known)
        fixed, undecided = self._sort_out_unreported(known)
        resolved = self._resolve(fixed)
        start = f"{self._summary_marker(places, fixed)}\n\n"
        standing = Standing(self._result, places, fixed, undecided, self._notices)
        summary = self._write_summary(start + wording.summary(standing, MAX_BODY_CHARACTERS - len(start)))
        return Receipt(
            pull_request=str(self._pull.address),
            url=summary.html_url,
            verdict=self._result.verdict,
            added=len(places) - len(known),
            already_there=len(known),
            resolved=resolved,
            notices=self._notices,
        )

    def _as_dismissed_now(self, result: Result, by_threads: list[Finding]) -> Result:
        """Return the result under today's dismissals, since threads are resolved and reopened after a review too."""
        in_base = [finding for finding in self._request.dismissed if history.is_from_shared_file(finding)]
        dismissed = dismissal_files.own_and(self._store.project, [*in_base, *by_threads])
        findings = dismissals.applied(self._store, self._request.evidence, dismissed, result.findings)
        return result.with_findings(findings)

    def _places(self, posted: list[Posted]) -> dict[str, Posted]:
        """Return where each open finding is. One that a dismissed thread does not cover needs a thread of its own."""
        candidates = sorted(history.not_dismissed(posted, self._dismissed), key=lambda entry: entry.is_resolved)
        pairs = markers.pair_up(self._open, [entry.finding for entry in candidates])
        return {self._open[index].id: candidates[place] for index, place in pairs.items()}

    def _add_proofs(self, review: NewReview, known: dict[str, Posted]) -> None:
        for finding in self._open:
            entry = known.get(finding.id)
            if entry and entry.is_inline and finding.repro and not entry.marker.has_proofs:
                self._pull.edit_comment("pulls", entry.comment, review.inline_body(finding))

    def _sort_out_unreported(self, known: dict[str, Posted]) -> tuple[list[Posted], list[Posted]]:
        """Return the earlier findings that are fixed, and those that nothing has settled."""
        standing = history.not_dismissed(self._before, self._dismissed)
        unreported = [entry for entry in standing if entry not in known.values()]
        evidence = self._request.evidence
        fixed = fixed_among(unreported, self._result, head=self._head, store=self._store, evidence=evidence)
        rest = [entry for entry in unreported if entry not in fixed and entry.key not in self._last_summary.closed]
        set_aside = [finding for finding in self._result.findings if not finding.is_open]
        settled = markers.pair_up(set_aside, [entry.finding for entry in rest]).values()
        return fixed, [entry for index, entry in enumerate(rest) if index not in settled]

    def _summary_marker(self, places: dict[str, Posted], fixed: list[Posted]) -> Marker:
        """Return what the next review, on any machine, must know of the posted findings beyond their own markers."""
        withdrawn = [finding for finding in self._result.findings if finding.status == "withdrawn"]
        pairs = markers.pair_up(withdrawn, [entry.finding for entry in self._before])
        closed_now = [*fixed, *(self._before[index] for index in pairs.values())]
        closed = {*self._last_summary.closed, *(entry.key for entry in closed_now)}
        severities = dict(self._last_summary.severities)
        for finding in self._open:
            if entry := places.get(finding.id):
                closed.discard(entry.key)
                if finding.severity != severities.get(entry.key, entry.finding.severity):
                    severities[entry.key] = finding.severity
        return Marker("summary", self._head, closed=sorted(closed), severities=severities)

    def _resolve(self, fixed: list[Posted]) -> int:
        """Resolve the open threads of these findings, and return how many."""
        threads = [entry.thread for entry in fixed if entry.thread and not entry.is_resolved]
        for done, thread in enumerate(threads):
            try:
                self._pull.resolve(thread)
            except Rejected as error:
                self._notices.append(
                    f"{count(len(threads) - done, 'thread')} of fixed findings could not be resolved: {error.said}. "
                    "A workflow's token may need `contents: write` for that."
                )
                return done
        return len(threads)

    def _write_summary(self, body: str) -> Comment:
        """Edit the oldest summary in place, and delete any other that a post at the same time has added."""
        summaries = history.summaries(self._pull)
        if not summaries:
            added = self._pull.add_comment(body)
            summaries = history.summaries(self._pull) or [added]
        summary, *others = summaries
        if (summary.body or "").replace("\r\n", "\n").strip() != body.strip():
            self._pull.edit_comment("issues", summary, body)
        for other in others:
            self._pull.delete_comment("issues", other)
        return summary

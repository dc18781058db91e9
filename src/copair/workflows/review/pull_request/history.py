"""Reads what copair has posted to a pull request, and which of it people have dismissed."""

from typing import NamedTuple

from msgspec.structs import replace

from copair.web.github.api import Rejected
from copair.web.github.model import Comment, Details, Thread
from copair.web.github.pull_request import PullRequest
from copair.workflows.review.findings import Dismissal, Finding
from copair.workflows.review.pull_request import markers
from copair.workflows.review.pull_request.markers import Marker

_DISMISSAL_PREFIX = "thread-"


class Posted(NamedTuple):
    """A finding that is on the pull request, in a thread of its own or in the body of a review."""

    finding: Finding
    marker: Marker
    comment: Comment
    thread: Thread | None = None

    @property
    def key(self) -> str:
        return markers.key_of(self.finding)

    @property
    def is_inline(self) -> bool:
        return self.marker.kind == "finding"

    @property
    def review_id(self) -> int:
        return self.comment.pull_request_review_id or self.comment.id

    @property
    def dismissal_id(self) -> str | None:
        """What a dismissal by its thread is called."""
        if self.is_inline:
            return f"{_DISMISSAL_PREFIX}{self.comment.id}"
        return None

    @property
    def is_resolved(self) -> bool:
        return self.thread is not None and self.thread.is_resolved


def posted_findings(pull: PullRequest) -> list[Posted]:
    """Return the findings that copair's own account has posted. Those with a thread come first."""
    # Reviews are listed first, so that none is seen without its comments.
    reviews = _marked(pull, pull.reviews(), "review")
    inline = _marked(pull, pull.comments("pulls"), "finding")
    threads = {}
    if inline:
        threads = {first.id: thread for thread in pull.threads() for first in thread.comments.nodes}
    return [
        Posted(finding, marker, comment, threads.get(comment.node_id))
        for comment, marker in (*inline, *reviews)
        for finding in marker.findings
    ]


def summaries(pull: PullRequest) -> list[Comment]:
    """Return copair's summaries, oldest first. There are several only while two posts overlap."""
    return [comment for comment, _ in _marked(pull, pull.comments("issues"), "summary")]


def summary_marker(pull: PullRequest) -> Marker:
    """Return the marker of the summary, which says what has become of the posted findings."""
    marked = (marker for _, marker in _marked(pull, pull.comments("issues"), "summary"))
    return next(marked, Marker("summary", head=""))


def open_among(posted: list[Posted], pull: PullRequest, dismissed: list[Finding]) -> list[Finding]:
    """Return the findings that are neither fixed, withdrawn nor dismissed. A resolved thread alone closes none."""
    if not posted:
        return []
    summary = summary_marker(pull)
    by_key = {
        entry.key: replace(entry.finding, severity=summary.severities.get(entry.key, entry.finding.severity))
        for entry in not_dismissed(posted, dismissed)
        if entry.key not in summary.closed
    }
    return [markers.identity(finding) for finding in by_key.values()]  # an edited marker must not bring a script


def not_dismissed(posted: list[Posted], dismissed: list[Finding]) -> list[Posted]:
    ids = {finding.dismissal.id for finding in dismissed if finding.dismissal}
    return [entry for entry in posted if entry.dismissal_id not in ids]


def dismissed_among(posted: list[Posted], pull: PullRequest, details: Details) -> tuple[list[Finding], list[str]]:
    """Return the findings whose threads a maintainer has resolved, and notices of those that could not be checked."""
    resolved = [(entry, login) for entry in posted if (login := _independent_resolver(entry, pull, details))]
    maintainers, notices = set(), []
    for login in sorted({login for _, login in resolved}):
        try:
            if pull.may_write(login):
                maintainers.add(login)
        except Rejected as error:
            if not error.is_denial:
                raise
            notices.append(f"The threads that {login} resolved are not dismissed: GitHub did not say who may write.")
    dismissed = [_dismissed(entry, login) for entry, login in resolved if login in maintainers]
    return dismissed, notices


def is_from_shared_file(finding: Finding) -> bool:
    """Tell whether a finding's dismissal is kept in the repository, and neither by a thread nor on this machine."""
    dismissal = finding.dismissal
    return dismissal is not None and dismissal.shared and not dismissal.id.startswith(_DISMISSAL_PREFIX)


def _independent_resolver(entry: Posted, pull: PullRequest, details: Details) -> str | None:
    """Return who has resolved a thread, unless that was copair or the author, or another has edited its marker."""
    thread = entry.thread
    if not thread or not thread.is_resolved or not thread.resolved_by:
        return None
    editor = thread.comments.nodes[0].editor
    if editor and not _is_same_account(editor.login, pull.own_login):
        return None
    interested = [pull.own_login]
    if details.user:
        interested.append(details.user.login)
    if any(_is_same_account(thread.resolved_by.login, login) for login in interested):
        return None
    return thread.resolved_by.login


def _is_same_account(first: str, second: str) -> bool:
    """Compare two logins. GraphQL leaves out the `[bot]` that REST adds."""
    return first.removesuffix("[bot]") == second.removesuffix("[bot]")


def _dismissed(entry: Posted, login: str) -> Finding:
    assert entry.dismissal_id
    dismissal = Dismissal(entry.dismissal_id, "Its thread on the pull request was resolved.", by=login, shared=True)
    return replace(entry.finding, dismissal=dismissal)


def _marked(pull: PullRequest, comments: list[Comment], kind: str) -> list[tuple[Comment, Marker]]:
    """Return copair's own comments of one kind, oldest first. Anyone can type a marker, so the account decides."""
    found = []
    for comment in sorted(comments, key=lambda comment: comment.id):
        marker = markers.read(comment.body)
        if not marker or marker.kind != kind or comment.in_reply_to_id:
            continue
        if comment.user and comment.user.login == pull.own_login:
            found.append((comment, marker))
    return found

"""Adds one review to a pull request, with the findings that it does not have yet."""

from collections.abc import Callable
from dataclasses import dataclass

from copair.base.errors import Failure
from copair.web.github.api import Rejected
from copair.web.github.model import Anchor, Comment
from copair.web.github.pull_request import MAX_BODY_CHARACTERS, PullRequest
from copair.workflows.review.findings import Finding
from copair.workflows.review.pull_request import history, markers
from copair.workflows.review.pull_request.anchors import anchor_for
from copair.workflows.review.pull_request.history import Posted
from copair.workflows.review.pull_request.markers import Marker

MAX_INLINE_COMMENTS = 30
_LEAST_ROOM = 2000

Describe = Callable[[Finding, int], str]
"""Returns a finding as Markdown of at most so many characters."""


@dataclass
class NewReview:
    pull: PullRequest
    head: str
    describe: Describe
    with_proofs: bool

    def add(self, findings: list[Finding], before: list[Posted]) -> list[Posted]:
        """Post the findings, and return all that the pull request then has. `before` is what it had."""
        files = self.pull.files()
        anchored = [(finding, anchor) for finding in findings if (anchor := anchor_for(finding, files))]
        try:
            review = self._submit(findings, anchored[:MAX_INLINE_COMMENTS])
        except Failure as failure:
            # After an error, the review may exist all the same.
            now = history.posted_findings(self.pull)
            if len(markers.pair_up(findings, _findings(_added(now, before)))) == len(findings):
                return now
            if not anchored or not _is_about_an_anchor(failure) or _added(now, before):
                raise
            review = self._submit(findings, inline=[])
        return self._give_way(review, findings, before)

    def inline_body(self, finding: Finding) -> str:
        marker = Marker("finding", self.head, [markers.identity(finding)], has_proofs=self.with_proofs)
        start = f"{marker}\n\n"
        return start + self.describe(finding, MAX_BODY_CHARACTERS - len(start))

    def _submit(self, findings: list[Finding], inline: list[tuple[Finding, Anchor]]) -> Comment:
        with_thread = [finding for finding, _ in inline]
        body = self._review_body([finding for finding in findings if finding not in with_thread])
        comments = [(anchor, self.inline_body(finding)) for finding, anchor in inline]
        return self.pull.add_review(self.head, body, comments)

    def _review_body(self, findings: list[Finding]) -> str:
        """Return a body with as many of the findings as fit. They share the room that their marker leaves."""
        for size in range(len(findings), 0, -1):
            kept = findings[:size]
            start = f"{self._opening(kept)} These findings have no comment in the diff."
            room = (MAX_BODY_CHARACTERS - len(start)) // size - len("\n\n")
            if room >= _LEAST_ROOM:
                return "\n\n".join([start, *(self.describe(finding, room) for finding in kept)])
        return self._opening([])

    def _opening(self, findings: list[Finding]) -> str:
        marker = Marker("review", self.head, [markers.identity(finding) for finding in findings])
        return f"{marker}\n\ncopair reviewed {self.head[:10]}."

    def _give_way(self, review: Comment, findings: list[Finding], before: list[Posted]) -> list[Posted]:
        """Take back what a post from another machine has said meanwhile. The earlier review keeps its comments."""
        now = history.posted_findings(self.pull)
        rivals = [entry for entry in _added(now, before) if entry.review_id < review.id]
        own = [entry for entry in now if entry.review_id == review.id]
        repeats = [own[index] for index in markers.pair_up(_findings(own), _findings(rivals))]
        for entry in repeats:
            if entry.is_inline:
                self.pull.delete_comment("pulls", entry.comment)
        if not all(entry.is_inline for entry in repeats):
            kept = [entry.finding for entry in own if not entry.is_inline and entry not in repeats]
            in_body = [findings[index] for index in sorted(markers.pair_up(findings, kept))]
            self.pull.edit_review(review, self._review_body(in_body))
        return [entry for entry in now if entry not in repeats]


def _added(now: list[Posted], before: list[Posted]) -> list[Posted]:
    known = {entry.comment.node_id for entry in before}
    return [entry for entry in now if entry.comment.node_id not in known]


def _findings(posted: list[Posted]) -> list[Finding]:
    return [entry.finding for entry in posted]


def _is_about_an_anchor(failure: Failure) -> bool:
    """Tell whether GitHub would take the review without its inline comments. It does not say which one is wrong."""
    return isinstance(failure, Rejected) and failure.status == 422 and "pending review" not in failure.said

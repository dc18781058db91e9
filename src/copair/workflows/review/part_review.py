"""What one reviewer has made of one assignment."""

from dataclasses import dataclass, field
from typing import NamedTuple

from copair.agents import drivers
from copair.agents.turn import Thread
from copair.base.errors import Failure
from copair.base.text import one_line
from copair.jobs.conversation import Conversation
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import Assignment, Reviewer, ReviewReply


class Continuation(NamedTuple):
    """An earlier review of the same work, in whose conversation the first assignment goes on."""

    thread: Thread | None
    """None for a first review that only needs another type of reply."""
    reply_type: type[ReviewReply]


@dataclass
class PartReview:
    """One reviewer's review of one assignment."""

    reviewer: Reviewer
    assignment: Assignment
    step: str
    continuation: Continuation | None = None
    briefing: str = ""
    """What the reviewer is told of its earlier findings, after the assignment."""
    dismissed: list[Finding] = field(default_factory=list)
    reply: ReviewReply | None = None
    findings: list[Finding] = field(default_factory=list)
    conversation: Conversation | None = None
    failure: Failure | None = None

    @property
    def to_open(self) -> list[str]:
        """The files that the reviewer must open. One that goes on with an earlier review has had its chance."""
        if self.continuation and self.continuation.thread:
            return []
        return self.assignment.to_open

    @property
    def why_unread(self) -> str | None:
        title = drivers.agent(self.reviewer.model_choice.agent).title
        if self.reply is None:
            return f"the review by {title} failed ({self.failure and self.failure.kind})"
        if self.reply.unable:
            return f"{title} could not review it: {one_line(self.reply.unable, 300)}"
        return None

"""The replies of the lead, the implementer and the reviewer. The files in prompts/ explain each field."""

from typing import Literal

from msgspec import UNSET, UnsetType

from copair.agents.replies import Reply
from copair.workflows.review.model import ReviewReply


class FindingAnswer(Reply, frozen=True):
    finding: str
    action: Literal["fixed", "rebutted", "deferred"]
    reason: str


class LeadReply(Reply, frozen=True):
    advice: str | None
    title: str
    approach: str | None
    steps: list[str]
    scope: list[str]
    success: str
    risky: bool
    questions: list[str]
    answers: list[FindingAnswer]


class ImplementerReply(Reply, frozen=True):
    summary: str
    answers: list[FindingAnswer]
    question: str | None
    wider_scope: list[str]
    unfinished: list[str] | UnsetType = UNSET
    """Unset only in a reply that an earlier release stored."""


class Ruling(Reply, frozen=True):
    finding: str
    action: Literal["confirm", "withdraw", "insist"]
    reason: str


class FollowUp(ReviewReply, frozen=True):
    """A review after the first, which also rules on the earlier findings."""

    rulings: list[Ruling]


class OldTestsRuling(Reply, frozen=True):
    action: Literal["called_for", "not_called_for"]
    reason: str


class ReviewOfOldTests(ReviewReply, frozen=True):
    """A first review of work on which the old tests fail."""

    old_tests: OldTestsRuling | None = None


class FollowUpOfOldTests(FollowUp, frozen=True):
    """A later review of work on which the old tests fail."""

    old_tests: OldTestsRuling | None = None

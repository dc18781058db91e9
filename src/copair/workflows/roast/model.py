"""What a roast is given, what its agent replies, and what it returns."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from copair.agents.replies import Reply
from copair.agents.turn import ModelChoice
from copair.base.project import Project
from copair.config.model import AgentName, ExtraPermissions, Severity, Timeouts, WebSettings
from copair.jobs.usage_log import Spending
from copair.web.jev import Judgement
from copair.workflows.research.citations import CheckedCitation
from copair.workflows.review.findings import Finding
from copair.workflows.review.model import ReviewReply
from copair.workflows.review.verdict import Verdict

Mode = Literal["plan", "task", "run", "question"]


class FactClaim(Reply, frozen=True):
    statement: str
    file: str
    line: int
    quote: str


class QuestionForJudge(Reply, frozen=True):
    kind: Literal["yes_no", "choice", "score"]
    text: str
    options: list[str]


class FrameReply(Reply, frozen=True):
    argument: str
    facts: list[FactClaim]
    questions: list[QuestionForJudge]


class Conclusion(ReviewReply, frozen=True):
    interpretation: str


class Fact(Struct, frozen=True):
    """A `FactClaim` as it is stored, with whether its quote was found."""

    statement: str
    file: str
    line: int
    quote: str
    verified: bool


class Request(Struct, frozen=True):
    source: Project
    mode: Mode
    ask: str
    documents: dict[str, str]
    """The work, by its path in `tree`."""
    tree: str
    withheld: list[str]
    dependencies: list[str]
    model_choice: ModelChoice = msgspec.field(name="speaker")
    searcher: ModelChoice | None
    independent: bool
    fresh: bool
    fail_on: Severity
    permissions: ExtraPermissions = msgspec.field(name="widening")
    timeouts: Timeouts = msgspec.field(name="patience")
    web: WebSettings
    notices: list[str]


class Result(Struct, frozen=True):
    job: str
    verdict: Verdict
    mode: Mode
    request: str
    work: list[str]
    argument: str
    facts: list[Fact]
    citations: list[CheckedCitation]
    jev: Judgement
    interpretation: str
    findings: list[Finding]
    agent: AgentName
    independent: bool
    record: Path
    widened: list[str]
    notices: list[str]
    usage: Spending
    fates: dict[str, str] = {}
    """What became of each finding, by its id."""
    format: int = 1

"""What a research job is given, and what it stores. A reply can gain a field without changing these."""

from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from copair.agents.turn import ModelChoice
from copair.base.project import Project
from copair.config.model import ExtraPermissions, Timeouts, WebSettings
from copair.jobs.usage_log import Spending
from copair.workflows.research.citations import CheckedCitation

Depth = Literal["quick", "standard", "deep"]


class Extent(NamedTuple):
    questions: int
    rounds: int


DEPTHS: dict[Depth, Extent] = {
    "quick": Extent(questions=3, rounds=1),
    "standard": Extent(questions=5, rounds=2),
    "deep": Extent(questions=7, rounds=3),
}


class WebClaim(Struct, frozen=True):
    claim: str
    url: str
    quote: str


class CitedSource(Struct, frozen=True):
    url: str
    quote: str


class Statement(Struct, frozen=True):
    text: str
    sources: list[CitedSource]


class ReportSection(Struct, frozen=True):
    heading: str
    statements: list[Statement]


class ResearchReport(Struct, frozen=True):
    title: str
    sections: list[ReportSection]
    conflicts: list[Statement]
    doubts: list[str]

    @property
    def all_sections(self) -> list[ReportSection]:
        if not self.conflicts:
            return self.sections
        return [*self.sections, ReportSection("Where the sources conflict", self.conflicts)]


class Request(Struct, frozen=True):
    source: Project
    question: str
    depth: Depth
    go: bool
    """Whether to search without waiting for the user to approve the plan."""
    thinker: ModelChoice
    """Plans and writes, with no access to the web."""
    searcher: ModelChoice
    permissions: ExtraPermissions = msgspec.field(name="widening")
    timeouts: Timeouts = msgspec.field(name="patience")
    web: WebSettings
    notices: list[str]


class Result(Struct, frozen=True):
    question: str
    sub_questions: list[str]
    plan_file: Path
    usage: Spending
    widened: list[str]
    notices: list[str]
    clarifying_questions: list[str] = []
    report: ResearchReport | None = None
    citations: list[CheckedCitation] = []
    searched_links: list[str] = []
    markdown_file: Path | None = None
    html_file: Path | None = None

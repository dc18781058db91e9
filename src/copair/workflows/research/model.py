"""What a research job is given, what its turns reply, and what it returns."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from copair.agents.replies import Reply
from copair.agents.turn import ModelChoice
from copair.base.project import Project
from copair.config.model import ExtraPermissions, Timeouts, WebSettings
from copair.jobs.usage_log import Spending
from copair.workflows.research.citations import Checked

Depth = Literal["quick", "standard", "deep"]
# Sub-questions, and rounds.
DEPTHS: dict[Depth, tuple[int, int]] = {"quick": (3, 1), "standard": (5, 2), "deep": (7, 3)}


class Outline(Reply, frozen=True):
    clarifying_questions: list[str]
    sub_questions: list[str]


class Gaps(Reply, frozen=True):
    questions: list[str]


class Source(Reply, frozen=True):
    url: str
    quote: str


class Statement(Reply, frozen=True):
    text: str
    sources: list[Source]


class Section(Reply, frozen=True):
    heading: str
    statements: list[Statement]


class Report(Reply, frozen=True):
    title: str
    sections: list[Section]
    conflicts: list[Statement]
    doubts: list[str]

    @property
    def all_sections(self) -> list[Section]:
        return [*self.sections, *([Section("Where the sources conflict", self.conflicts)] if self.conflicts else [])]


class Request(Struct, frozen=True):
    source: Project
    question: str
    depth: Depth
    go: bool
    thinker: ModelChoice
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
    report: Report | None = None
    citations: list[Checked] = []
    searched_links: list[str] = []
    markdown_file: Path | None = None
    html_file: Path | None = None
